package temporal

// Follow and WorkflowName are what a replay registers.
var Follow = follow

const WorkflowName = workflowName
