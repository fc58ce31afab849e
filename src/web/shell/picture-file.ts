import { domToBlob, domToDataUrl, domToForeignObjectSvg, type Options } from 'modern-screenshot';

const optionsFor = (picture: HTMLElement): Options => ({
  backgroundColor: getComputedStyle(document.body).backgroundColor,
  // The page has only the system's fonts.
  font: false,
  // On a phone the picture itself may scroll, and all of it is wanted.
  ...(picture.scrollHeight > picture.clientHeight + 1 && getComputedStyle(picture).overflowY === 'auto'
    ? { height: picture.scrollHeight, style: { overflow: 'hidden' } }
    : { features: { restoreScrollPosition: true } }),
  filter: (node) => !(node instanceof Element && node.matches('.unseen, .map-tools, .screen-only, input[type=range]')),
});

export const pngOf = (picture: HTMLElement): Promise<Blob> => domToBlob(picture, { ...optionsFor(picture), scale: 2 });

/** A browser draws its words as text. Programs that cannot draw HTML in an SVG show the image that lies under it. */
export async function svgOf(picture: HTMLElement): Promise<string> {
  const svg = await domToForeignObjectSvg(picture, optionsFor(picture));
  const image = document.createElementNS(svg.namespaceURI, 'image');
  image.setAttribute('href', await domToDataUrl(picture, { ...optionsFor(picture), scale: 2 }));
  for (const side of ['width', 'height']) image.setAttribute(side, '100%');
  svg.prepend(image);
  // XML has no way to write these.
  return new XMLSerializer().serializeToString(svg).replace(/(?![\t\n\r])[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, '');
}
