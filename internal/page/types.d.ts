// What the service sends, as far as the page reads it, and what the page's modules pass each other.

type Child = Node | string | number | false | null | undefined | Child[];
type Amounts = Record<string, number>;
type Interval = [number, number];
/** A part of a user's workflow, which may hold anything. */
type Loose = any;

interface Mistake { message: string; field?: string; file?: string; line?: number; column?: number }
interface Pin { name: string; site?: string; platform?: string; implementation?: string; parallelism?: number; chain?: number }

interface Computation { steps: string[]; intermediate_matrices: number; operations: number }

interface Operator {
  name: string; type: string; settings: string; inputs: string[]; site: string; platform: string;
  implementation?: string; implementations?: string[]; idle?: boolean; parallelism: number; chain: number; utilization: number;
  rows_in_per_s: number; rows_per_s: number; bytes_per_row: number; rows_origin?: string; cpu: number; cpu_origin: string; state_bytes: number;
  rows_interval: Interval; cpu_interval: Interval; state_interval: Interval; why?: string; error_bound?: string;
  merges?: boolean; fusion?: { before?: Computation; after?: Computation };
  alternative?: { status: string; site?: string; cost?: number; objectives?: Amounts };
}
interface Outcome { objectives: Amounts; throughput_rows_per_s: number }
interface Point extends Outcome { proven: boolean; operators: Pin[] }
interface Front { objectives: string[]; complete: boolean; plans: Point[] }
interface Plan extends Outcome {
  name: string; status: string; cost: number; bound: number; gap: number; weights: Amounts; limits: Amounts; rows_per_s: number;
  targets: { site: string; platform: string; cores: number; price: number }[];
  intervals?: object;
  batch: { wait_ms: number };
  operators: Operator[];
  streams: { from: string; sender: string; receiver: string; route: string[]; bytes_per_s: number }[];
  baseline?: { site: string; objectives: Amounts; breaks: string[] };
  rewrites: string[]; warnings: string[]; pareto?: Front;
}

interface Sizing { slots: number; money: number; throughput_rows_per_s: number | null; utilization: number; breaks: string[] }
interface Vertex {
  id: string; name: string; parallelism: number; best_parallelism: number; rows_in_per_s: number; inputs: string[]; operators: string[];
  busy: number | null; skew: number | null; blocked: number | null; best_busy: number | null;
}
interface Tuning {
  name: string; engine: string; rows_per_s: number; planned_rows_per_s: number; backlog_s: number; bottleneck?: string;
  vertices: Vertex[]; now: Sizing; best: Sizing; fits: boolean; notes: string[]; advice?: string;
}

interface Checked { text: string; infore?: boolean; document?: Loose; errors: Mistake[]; next?: Record<string, { type: string; probability: number }[]>; sites?: string[]; columns?: Record<string, { name: string; type: string }[]> }
interface Edit { path: (string | number)[]; value?: Loose }
interface WorkflowFile { path: string; shown: string; name?: string; example?: boolean }
interface Schema {
  type?: string | string[]; description?: string; enum?: string[]; const?: string; default?: unknown; required?: string[]; maxItems?: number; $ref?: string;
  properties?: Record<string, Schema>; additionalProperties?: Schema; items?: Schema; anyOf?: Schema[]; allOf?: { if: Schema; then: Schema }[];
}

interface Decision { first: string; last: string; count: number; action: string; reason: string; evidence: { rows_per_s?: number; throughput_rows_per_s?: number; backlog_s?: number; slots?: number } }
interface Moment { at: string; rows_per_s: number; planned_rows_per_s: number; busy?: number; blocked?: number }
interface LiveOperator { name: string; rows_per_s?: number; busy?: number; blocked?: number; pending_rows?: number; state_bytes: number }
interface Comparison { predicted: number; measured: number }
interface Live {
  progress: number; plan: Plan; operators: LiveOperator[]; history: Moment[];
  report: {
    rows: number; shed_rows?: number; elapsed_s: number; latency_ms?: Comparison; throughput_rows_per_s?: Comparison; state_bytes?: Comparison;
    operators: { name: string; predicted_rows: number; measured_rows: number | null; predicted_busy_s: number; measured_busy_s: number }[];
    links?: { from: string; to: string; predicted_bytes: number; measured_bytes: number }[];
  };
}
interface Deployment { name: string; workflow: string; state: string; started?: string; trouble?: string; pilot?: string; jobs: { platform?: string }[]; live?: Live; decisions: Decision[] }
interface Piloted { id: string; name: string; engine: string; steered: boolean; decisions: Decision[] }

/** One row of a card: an operator. */
interface Item { id: string; title: string; detail: string; figure?: string; marks?: string[] }
/** Items that share a task, at a site and on a platform if there are any. */
interface Card { id: string; site?: string; platform?: string; caption?: string; meters?: Meter[]; items: Item[] }
interface Meter { label: string; share: number; kind: string }
interface Edge { from: string; to: string; weight?: number; label?: string; crossing?: boolean }
interface Picture { cards: Card[]; edges: Edge[] }
interface Box { x: number; y: number; w: number; h: number }
interface Layout {
  width: number; height: number;
  frames: (Box & { site?: string; platform?: string })[];
  cards: Map<string, Box>;
  items: Map<string, Box>;
  paths: { edge: Edge; points: [number, number][] }[];
}
