// Tells drover what happens in the conversation, and does what it answers.
// Every decision is made by `drover plugin step`.
import type { EngineInterface, Register, Timer, TurnCompleteReason } from 'claude-code'

import type { DroverState } from '../types'
import { program } from './program'

type Event =
  | { kind: 'loaded' | 'turn' | 'woken' | 'left' }
  | { kind: 'prompted'; origin: string }
  | { kind: 'failed'; category: string; text?: string; subagent?: string }
  | { kind: 'refused' | 'asked'; text: string }

type Send = { text: string; way: 'plain' | 'framed' }

type Reply = { state: DroverState; lines: string[]; wakeInMs?: number; compact?: boolean; send?: Send }

/** A copy of the state that outlives a reload of the plugin. */
const kept = { plugin: 'drover', key: 'stretch' } as const

let isActive = false
let state: DroverState = null
let turn: 'running' | TurnCompleteReason | undefined
let timer: Timer | undefined
/** Counts prompts and turns. One that comes while drover decides makes its answer stale. */
let moves = 0
/** Events reach drover one at a time and in order, and no hook but the command's waits for them. */
let queue: Promise<unknown> = Promise.resolve()

export const register: Register = on => {
  on('session.start', async ($, e, next) => {
    // drover continues its own agents, and a script's Claude Code is the script's business.
    isActive = e.isInteractive && !(await $.env.get('DROVER_SESSION'))
    if (isActive) {
      state = (await $.state.get(kept)).value ?? null
      tell($, { kind: 'loaded' })
      await $.command
        .register({ name: 'drover', description: 'Show or set automatic continues', argumentHint: '[on | off | limit N]' })
        .catch(error => $.ui.log(`cannot add /drover (${reasonOf(error)}); use \`drover continue\` in a shell`))
    }
    return next(e)
  })

  on('classic.StopFailure', ($, e, next) => {
    tell($, { kind: 'failed', category: e.error, text: e.last_assistant_message, subagent: e.agent_id })
    return next(e)
  })

  on('prompt.submit', ($, e, next) => {
    if (e.origin.kind !== 'plugin' || e.origin.name !== $.plugin.name) move($, { kind: 'prompted', origin: e.origin.kind })
    return next(e)
  })

  on('turn.start', ($, e, next) => {
    if (e.agentId === undefined) {
      turn = 'running'
      move($, { kind: 'turn' })
    }
    return next(e)
  })

  on('turn.complete', ($, e, next) => {
    if (e.agentId === undefined) {
      turn = e.reason
      tell($, { kind: 'turn' })
    }
    return next(e)
  })

  on('session.end', ($, e, next) => {
    move($, { kind: 'left' })
    return next(e)
  })

  on('command.run', { command: 'drover' }, async ($, e) => {
    const lines = await enqueue($, { kind: 'asked', text: e.args })
    return { text: lines.join('\n'), isTextDisplayOnly: true }
  })
}

function move($: EngineInterface, event: Event): void {
  moves++
  // A reload before drover has heard of this must not bring a wait back.
  if (state !== null) void $.state.set(kept, null)
  tell($, event)
}

function tell($: EngineInterface, event: Event): void {
  if (isActive) void enqueue($, event).then(lines => lines.forEach(line => $.ui.log(line)))
}

/** Resolves with the lines for the person, and never rejects. */
function enqueue($: EngineInterface, event: Event): Promise<string[]> {
  const seen = { ...event, turn }
  const movesThen = moves
  const lines = queue.then(() => handle($, seen, movesThen)).catch(error => [reasonOf(error)])
  queue = lines
  return lines
}

async function handle($: EngineInterface, event: Event, movesThen: number): Promise<string[]> {
  // While drover keeps nothing, an ordinary turn starts no process.
  if (state === null && ['prompted', 'turn', 'left'].includes(event.kind)) return []
  const reply = await step($, JSON.stringify({ event, state })).catch(
    (error): Reply => ({ state: null, lines: [`no automatic continue: ${reasonOf(error)}`] }),
  )
  timer?.cancel()
  state = reply.state
  await $.state.set(kept, moves === movesThen ? state : null)
  if ((reply.compact || reply.send) && moves !== movesThen) return ['continue cancelled: the conversation went on']

  if (reply.compact) await $.session.compact().catch(error => $.ui.log(`cannot compact: ${reasonOf(error)}`))
  if (reply.send) void send($, reply.send)
  if (reply.wakeInMs !== undefined) timer = $.clock.after(reply.wakeInMs, () => tell($, { kind: 'woken' }))
  return reply.lines
}

async function step($: EngineInterface, stdin: string): Promise<Reply> {
  // An upgrade may have moved drover, and then PATH knows where to.
  const path = (await $.fs.exists(program)) ? program : 'drover'
  const advice = 'check that drover works, then run `drover plugin install`'
  const result = await $.process.run([path, 'plugin', 'step'], { stdin }).catch(error => {
    throw new Error(`cannot run ${program} (${reasonOf(error)}); ${advice}`)
  })
  const reply = result.exitCode === 0 ? parse(result.stdout) : undefined
  if (reply) return reply
  const [said] = result.stderr.trim().split('\n')
  throw new Error(said || `${path} gave no answer (exit ${result.exitCode}); ${advice}`)
}

function parse(output: string): Reply | undefined {
  try {
    const reply: Reply = JSON.parse(output)
    return Array.isArray(reply.lines) ? reply : undefined
  } catch {
    return undefined
  }
}

async function send($: EngineInterface, { text, way }: Send): Promise<void> {
  const refusal = await $.prompt.submit(way === 'plain' ? { text, asUser: true } : { text }).then(result => result.drop, reasonOf)
  if (refusal !== undefined) tell($, { kind: 'refused', text: refusal })
}

function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}
