package temporal

// What a replay registers.
var Follow = follow

const WorkflowName = workflowName
