/** The default. Any other name is a model on Hugging Face. */
export const COPY_MODEL = 'copy';

/** The trained model that the built-in scenarios use, and what must be fetched to run it. */
export const USUAL_MODEL = { id: 'HuggingFaceTB/SmolLM2-135M-Instruct', weightBytes: 269_060_552 };

/** `copy`, or an owner and a name as Hugging Face allows them. Neither can lead out of a folder. */
export const MODEL_NAME = /^(?:copy|(?!.*(?:--|\.\.))\w[\w.-]{0,95}\/\w[\w.-]{0,95})$/;

export function isTrained(model: string | undefined): model is string {
  return model !== undefined && model !== COPY_MODEL;
}
