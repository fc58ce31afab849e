/** The build turns a page of the docs into HTML. See vite.config.ts. */
declare module '*.md' {
  const html: string;
  export default html;
}
