// A report is static HTML with no script, and loads nothing.
import type { ComponentChildren } from 'preact';
import { render } from 'preact-render-to-string';
import styles from './report.css?raw';

export function renderSheet(title: string, body: ComponentChildren): string {
  return `<!doctype html>\n${render(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{title}</title>
        <style dangerouslySetInnerHTML={{ __html: styles }} />
      </head>
      <body>{body}</body>
    </html>,
  )}\n`;
}
