declare module '*?assembly' {
  const binary: Uint8Array<ArrayBuffer>;
  export default binary;
}
