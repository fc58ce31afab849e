const KEEP_ADDRESS_MS = 60_000;

export function download(name: string, content: BlobPart, type: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([content], { type }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_ADDRESS_MS);
}

export function fileName(title: string, suffix: string): string {
  return (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['scenario']).join('-').slice(0, 60) + suffix;
}

export function downloadJson(title: string, suffix: string, value: unknown, indent?: number): void {
  download(fileName(title, suffix), `${JSON.stringify(value, null, indent)}\n`, 'application/json');
}
