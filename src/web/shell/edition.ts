export const ONE_FILE_NAME = 'kv-leak-lab.html';

/** The whole app in one HTML file, as opposed to the ordinary site. */
export const isOneFile = import.meta.env.MODE === 'one-file';

/** A path on this computer means nothing on another, so from a file a picture is shared as a code. */
export const sharesCodes = location.protocol === 'file:';

/** The name of the meta tag that holds a class's code and challenges. */
export const CLASS_TAG = 'kvlab-class';

export const packedClass = document.querySelector<HTMLMetaElement>(`meta[name=${CLASS_TAG}]`)?.content;

/** One file for one class, which the trainer's page makes by taking its own scripts out of the one file. */
export const isLearnersEdition = packedClass !== undefined;
