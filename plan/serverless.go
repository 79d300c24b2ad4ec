package plan

// ServerlessBucket is the logical id under which the Serverless Framework makes the bucket for its code.
const ServerlessBucket = "ServerlessDeploymentBucket"

// KeepStateOutOfPackages is the advice for a service of that framework's, which packs all of its folder by default.
const KeepStateOutOfPackages = `Add "!.splitter/**" to package.patterns in serverless.yml.`
