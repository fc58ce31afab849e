import './ui/index.css';
import { render } from 'preact';
import { required } from '../base/required';
import { App } from './app';

render(<App />, required(document.getElementById('app'), 'page root'));
