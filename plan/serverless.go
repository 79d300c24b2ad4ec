package plan

// ServerlessBucket is the logical id under which the Serverless Framework makes the bucket for its code.
const ServerlessBucket = "ServerlessDeploymentBucket"
