export const ONE_FILE_NAME = 'kv-leak-lab.html';

/** The whole app in one HTML file, as opposed to the ordinary site. */
export const isOneFile = import.meta.env.MODE === 'one-file';

/** A path on this computer means nothing on another, so from a file a picture is shared as a code. */
export const sharesCodes = location.protocol === 'file:';

/** One file for one class, which the trainer's page makes. It is built without the trainer's pages. */
export const isLearnersEdition = import.meta.env.MODE === 'learners';
