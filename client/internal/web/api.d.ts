// The parts of the API's JSON that the page reads. A 64-bit integer is a string, and a field that is 0 or empty is absent.
declare namespace Api {
  interface Hyperplane {
    label?: string;
    weights?: number[];
    bias?: number;
  }
  interface Weights extends Hyperplane {
    class_weights?: Hyperplane[];
  }
  interface Settings {
    rule?: string;
    rate?: number;
    order?: string;
    init?: string;
    degree?: number;
    radial?: number;
    min_score?: number;
    no_bias?: boolean;
    standardize?: boolean;
    max_epochs?: number | string;
    max_updates?: number | string;
  }
  interface Stream {
    every?: number;
    max_events_per_second?: number;
    from_update?: number;
    bounds?: boolean;
    visits?: boolean;
    max_visits?: number;
  }
  /** What says which features a model's weights are for. */
  interface Lifted {
    degree?: number;
    centre?: number[];
    radial?: { centres: number[]; scale?: number[]; width: number };
  }
  interface Started extends Weights, Lifted {
    rows?: string;
    updates?: string;
    features: number;
    feature_names?: string[];
    classes: string[];
    one_against_rest?: boolean;
    settings: Settings;
    changes?: boolean;
    encodings?: { kind: string; gaps?: boolean }[];
    bounds?: { max_squared_norm?: number; margin?: number; update_bound?: number };
  }
  interface Visit {
    visit: string;
    epoch: string;
    row: string;
    label: string;
    score: number;
    mistake: boolean;
    prediction: string;
    rival?: string;
    rival_score?: number;
    x?: number[];
  }
  interface Tally {
    rows: string;
    error_rate?: number;
    recent_error_rate?: number;
  }
  interface Update extends Weights {
    update: string;
    epoch: string;
    row?: string;
    norm?: { value?: number };
    tally?: Tally;
  }
  interface Improvement extends Weights {
    update: string;
    errors: string;
    refined?: boolean;
  }
  interface Result extends Weights {
    stop: string;
    epochs: string;
    updates: string;
    errors?: string;
    optimal?: boolean;
    lower_bound?: string;
    weighted_errors?: number;
    running?: object;
    cycle?: { from_epoch: string; to_epoch: string };
  }
  interface Named {
    name: string;
    writer: string;
    state: string;
    failure?: string;
    updates: string;
    classes?: number;
    features?: number;
    changed: string;
  }
  interface Event {
    named?: Named;
    rows?: { table: { columns: { name: string; numbers: (number | string)[] }[]; labels: string[] } };
    started?: Started;
    visit?: Visit;
    update?: Update;
    epoch?: { epoch: string; mistakes: string };
    pocket?: Improvement;
    tally?: Tally;
    result?: Result;
  }
  interface Separation extends Hyperplane {
    verdict: string;
    margin?: number;
    widest?: boolean;
    update_bound?: number;
    model?: Lifted;
    witness?: { rows: string[]; y: number[]; point: number[] };
  }
  interface CapacityEvent {
    point?: {
      points: string;
      fraction: number;
      experiment?: { trials: string; separable: string; low: number; high: number };
    };
    trial?: { points: string; trial: string; verdict: string };
    result?: object;
  }
}

// The same for the records of the CLI's --output jsonl.
declare namespace Cli {
  interface Hyperplane {
    class?: string;
    weights?: number[];
    sparse?: { indices: number[]; values: number[] };
  }
  interface Column {
    name: string;
    kind: string;
    features: number;
    gaps: number;
  }
  interface Started {
    event: "started";
    rows: number;
    features: number;
    classes: string[];
    label?: string;
    row_weight?: string;
    feature_names?: string[];
    first_index?: number;
    columns?: Column[];
    max_epochs?: number;
  }
  interface Result extends Hyperplane {
    event: "result";
    class_weights?: Hyperplane[];
    feature_names?: string[];
    first_index?: number;
    indices?: number[];
    // Of a run.
    stop: string;
    epochs: number;
    updates: number;
    errors: number;
    baseline_class: string;
    baseline_errors: number;
    held_out_rows?: number;
    held_out_errors: number;
    lower_bound?: number;
    optimal?: boolean;
    weighted_errors?: number;
    cycle?: object;
    expected_error?: number;
    baseline_error: number;
    command?: string;
    // Of separate.
    verdict?: string;
    margin?: number;
    witness?: { rows: number[]; lines?: number[]; classes: string[]; point?: number[] };
    // Of predict.
    rows: number;
    labelled?: number;
    classes: string[];
    confusion?: number[][];
  }
  interface Prediction {
    event: "prediction";
    line: number;
    class: string;
    score: number;
    label?: string;
  }
  type Record =
    | Started
    | Result
    | Prediction
    | { event: "epoch"; epoch: number; mistakes: number; errors?: number }
    | { event: "pocket"; update: number; errors: number; weighted_errors?: number; refined?: boolean }
    | { event: "bound"; lower_bound: number }
    | { event: "plan"; candidates: string[] }
    | { event: "score"; candidate: number };
}
