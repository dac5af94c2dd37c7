// @ts-check
// The shapes of the API's answers, as far as the console reads them. Times are RFC 3339.

/**
 * @typedef {{namespace: string, name: string}} Key
 * @typedef {{type: string, status: string, reason: string, message: string, lastTransitionTime?: string,
 *   details?: {related?: Key[], hints?: {action: string, argument?: string}[]}}} Condition
 * @typedef {{by: string, time: string, plan?: string, reason?: string}} Decision
 * @typedef {{id: string, time: string, add: number, change: number, destroy: number,
 *   import: number, move: number, forget: number, outputs: number}} Plan
 * @typedef {{conditions?: Condition[], module?: {digest?: string, revision?: string}, lastPlan?: Plan,
 *   lastApply?: {time: string, result: string}, lastApproval?: Decision, nextRunAt?: string,
 *   consecutiveFailures?: number, queued?: string, lock?: {id: string, who: string, since: string},
 *   suspended?: Decision, deleting?: Decision, warnings?: string[]}} Status
 * @typedef {{module: {source: string}, approval?: string, deletionPolicy?: string, suspend?: boolean,
 *   pool?: string, refresh?: {interval?: string, mode?: string}}} Spec
 * @typedef {{metadata: Key & {labels?: Record<string, string>}, spec: Spec, status: Status}} Workspace
 * @typedef {{key: Key, labels?: Record<string, string>, parents: Key[], status: Status, suspend?: boolean}} GraphNode
 * @typedef {{address: string, previousAddress?: string, deposed?: string, action: string, importing?: boolean,
 *   undoesDrift?: boolean}} Change
 * @typedef {{plan: Plan, diff: string, marks?: string, changes?: Change[], warnings?: string[], deletes?: boolean}} Review
 * @typedef {{id: string, trigger: string, by?: string, start: string, end?: string, outcome: string,
 *   reason?: string, message?: string, plan?: Plan, approval?: Decision, commit?: Commit}} Run
 * @typedef {{repository: Key, id: string, url?: string, author?: string, pullRequest?: number, pullRequestUrl?: string}} Commit
 * @typedef {{number: number, url: string, author: string, state: string, summary: string}} PullRequest
 * @typedef {{metadata: Key,
 *   spec: {url: string, branch?: string, path?: string, prune?: boolean, forge?: string, pullRequests?: {requireReview?: boolean}},
 *   status?: {commit?: Commit, problem?: string, pullRequests?: PullRequest[], requests?: number, served?: number}}} Repository
 * @typedef {Partial<Review> & {key: Key, outcome: string, reason?: string, message?: string, provisional?: boolean, pruned?: boolean,
 *   guards?: {kind: string, key: Key, field: string, before: string, after: string}[]}} Result
 * @typedef {{url: string, commit: string, time: string, report: Result[]}} PullRequestPlan
 * @typedef {Run & {workspace: Key}} FleetRun
 * @typedef {{workspace: Key, address: string, type: string, id?: string, arn?: string, name?: string}} Resource
 * @typedef {{workspace: Key, source: string, version?: string, through?: string}} Use
 * @typedef {{resources: Resource[], uses: Use[], more?: number, unindexed?: Key[]}} Found
 * @typedef {{outputs: Record<string, {value: unknown, type: unknown, sensitive: boolean}>, withheld: string[]}} Outputs
 * @typedef {{name: string, identity: {name?: string}, sessionId?: string, namespaces: string[], permissions: string[],
 *   scoped?: Record<string, string[]>, csrfToken?: string}} Whoami
 * @typedef {{id: string, who: string, client: string, created: string, expires: string}} Session
 * @typedef {{time: string, who: string, issuers?: string[], action: string, namespace?: string,
 *   object?: string, outcome: string, detail?: string}} AuditEntry
 * @typedef {{id: string, host: string, pools?: string[], version: string, status: string, running: number,
 *   parallelism: number, lastSeen: string}} Worker
 */

/**
 * @template T
 * @typedef {{items: T[], next?: string}} Page
 */

export {};
