const KEEP_ADDRESS_MS = 60_000;

export function downloadJson(title: string, suffix: string, value: unknown, indent?: number): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([JSON.stringify(value, null, indent), '\n'], { type: 'application/json' }));
  link.download = (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ['scenario']).join('-').slice(0, 60) + suffix;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), KEEP_ADDRESS_MS);
}
