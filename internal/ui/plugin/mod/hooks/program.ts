/** Where drover is. `drover plugin install` writes its own path here. */
export const program: string = "drover"
