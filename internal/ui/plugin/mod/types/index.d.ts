/** What drover wants back with the next event, or null if it keeps nothing. Only drover reads it. */
export type DroverState = object | null

declare module 'claude-code' {
  interface PluginState {
    drover: { stretch: DroverState }
  }
}
