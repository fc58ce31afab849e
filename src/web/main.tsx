import { render } from 'preact';
import { required } from '../base/required';
import { App } from './app';
import './styles/index.css';

render(<App />, required(document.getElementById('app'), 'page root'));
