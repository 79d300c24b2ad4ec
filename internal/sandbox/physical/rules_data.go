package physical

func dataRules() map[string]rule {
	table := rule{name: "TableName", id: "{name}", values: values{
		"Arn": "{arn:dynamodb}table/{name}", "StreamArn": "{arn:dynamodb}table/{name}/stream/2026-01-01T00:00:00.{num3}",
	}}
	lowerName := func(property string) rule { return rule{name: property, lower: true, id: "{name}"} }
	// These belong to a secret and answer with its ARN (F27).
	ofSecret := rule{id: "{.SecretId}"}
	return map[string]rule{
		"DynamoDB::Table":       table,
		"DynamoDB::GlobalTable": table,
		"S3::Bucket": {name: "BucketName", limit: 63, lower: true, id: "{name}", values: values{
			"Arn": "arn:{partition}:s3:::{name}", "DomainName": "{name}.s3.{suffix}", "RegionalDomainName": "{name}.s3.{region}.{suffix}",
			"DualStackDomainName": "{name}.s3.dualstack.{region}.{suffix}", "WebsiteURL": "http://{name}.s3-website.{region}.{suffix}",
		}},
		"S3::BucketPolicy": {id: "{opaque}"},
		"RDS::DBCluster": {name: "DBClusterIdentifier", limit: 63, lower: true, id: "{name}", values: values{
			"DBClusterArn": "{arn:rds}cluster:{name}", "DBClusterResourceId": "cluster-{up26}", "Endpoint.Port": "{port}",
			"Endpoint.Address":           "{name}.cluster-{low12}.{region}.rds.{suffix}",
			"ReadEndpoint.Address":       "{name}.cluster-ro-{low12}.{region}.rds.{suffix}",
			"MasterUserSecret.SecretArn": "{arn:secretsmanager}secret:rds!cluster-{uuid}-{low6}",
		}},
		"RDS::DBInstance": {name: "DBInstanceIdentifier", limit: 63, lower: true, id: "{name}", values: values{
			"DBInstanceArn": "{arn:rds}db:{name}", "DbiResourceId": "db-{up26}", "Endpoint.Port": "{port}",
			"Endpoint.Address":           "{name}.{low12}.{region}.rds.{suffix}",
			"MasterUserSecret.SecretArn": "{arn:secretsmanager}secret:rds!db-{uuid}-{low6}",
		}},
		"RDS::DBProxy": {name: "DBProxyName", id: "{name}", values: values{
			"DBProxyArn": "{arn:rds}db-proxy:prx-{hex17}", "Endpoint": "{name}.proxy-{low12}.{region}.rds.{suffix}",
		}},
		"RDS::DBSubnetGroup":           lowerName("DBSubnetGroupName"),
		"RDS::DBParameterGroup":        lowerName("DBParameterGroupName"),
		"RDS::DBClusterParameterGroup": lowerName("DBClusterParameterGroupName"),
		"RDS::EventSubscription":       lowerName("SubscriptionName"),
		"Neptune::DBCluster": {name: "DBClusterIdentifier", limit: 63, lower: true, id: "{name}", values: values{
			"Endpoint": "{name}.cluster-{low12}.{region}.neptune.{suffix}", "Port": "{.DBPort|8182}",
			"ReadEndpoint": "{name}.cluster-ro-{low12}.{region}.neptune.{suffix}", "ClusterResourceId": "cluster-{up26}",
		}},
		"Neptune::DBInstance": {name: "DBInstanceIdentifier", limit: 63, lower: true, id: "{name}", values: values{
			"Endpoint": "{name}.{low12}.{region}.neptune.{suffix}", "Port": "8182",
		}},
		"Neptune::DBSubnetGroup":           lowerName("DBSubnetGroupName"),
		"Neptune::DBParameterGroup":        lowerName("Name"),
		"Neptune::DBClusterParameterGroup": lowerName("Name"),
		"Redshift::Cluster": {name: "ClusterIdentifier", limit: 63, lower: true, id: "{name}", values: values{
			"Endpoint.Address": "{name}.{low12}.{region}.redshift.{suffix}", "Endpoint.Port": "{.Port|5439}",
		}},
		"Redshift::ClusterParameterGroup": lowerName("ParameterGroupName"),
		"Redshift::ClusterSubnetGroup":    lowerName("ClusterSubnetGroupName"),
		"ElastiCache::CacheCluster": {name: "ClusterName", limit: 40, lower: true, id: "{name}", values: values{
			"RedisEndpoint.Address": "{name}.{low6}.0001.cache.{suffix}", "RedisEndpoint.Port": "{.Port|6379}",
			"ConfigurationEndpoint.Address": "{name}.{low6}.cfg.cache.{suffix}", "ConfigurationEndpoint.Port": "{.Port|11211}",
		}},
		"ElastiCache::ReplicationGroup": {name: "ReplicationGroupId", limit: 40, lower: true, id: "{name}", values: values{
			"PrimaryEndPoint.Address": "master.{name}.{low6}.cache.{suffix}", "PrimaryEndPoint.Port": "{.Port|6379}",
			"ReaderEndPoint.Address": "replica.{name}.{low6}.cache.{suffix}", "ReaderEndPoint.Port": "{.Port|6379}",
			"ConfigurationEndPoint.Address": "clustercfg.{name}.{low6}.cache.{suffix}", "ConfigurationEndPoint.Port": "{.Port|6379}",
		}},
		"ElastiCache::SubnetGroup": lowerName("CacheSubnetGroupName"),
		"OpenSearchService::Domain": {name: "DomainName", limit: 28, lower: true, id: "{name}", values: values{
			"Arn": "{arn:es}domain/{name}", "DomainArn": "{arn:es}domain/{name}", "Id": "{account}/{name}",
			"DomainEndpoint": "search-{name}-{low26}.{region}.es.{suffix}",
		}},
		"EC2::Volume":      {id: "vol-{hex17}"},
		"EFS::FileSystem":  {id: "fs-{hex17}", values: values{"Arn": "{arn:elasticfilesystem}file-system/{id}"}},
		"EFS::AccessPoint": {id: "fsap-{hex17}", values: values{"Arn": "{arn:elasticfilesystem}access-point/{id}"}},
		"EFS::MountTarget": {id: "fsmt-{hex17}", slot: "{.FileSystemId}|{.SubnetId}"},
		"ECR::Repository": {name: "RepositoryName", lower: true, id: "{name}", values: values{
			"Arn": "{arn:ecr}repository/{name}", "RepositoryUri": "{account}.dkr.ecr.{region}.{suffix}/{name}",
		}},
		"Kinesis::Stream": {name: "Name", id: "{name}", values: values{"Arn": "{arn:kinesis}stream/{name}"}},
		"SQS::Queue": {name: "QueueName", limit: 75, id: "https://sqs.{region}.{suffix}/{account}/{name}", values: values{
			"Arn": "{arn:sqs}{name}",
		}},
		"SQS::QueuePolicy":  {id: "{opaque}"},
		"SNS::Topic":        {name: "TopicName", id: "{arn:sns}{name}"},
		"SNS::TopicPolicy":  {id: "{opaque}"},
		"SNS::Subscription": {id: "{.TopicArn}:{uuid}"},
		"SSM::Parameter": {name: "Name", id: "{name}", values: values{
			"Value": "{.Value}", "Type": "{.Type|String}", "Arn": "{arn:ssm}parameter/{unrooted}",
		}},
		"SecretsManager::Secret":                 {name: "Name", id: "{arn:secretsmanager}secret:{name}-{low6}", slot: "{name}"},
		"SecretsManager::SecretTargetAttachment": ofSecret,
		"SecretsManager::RotationSchedule":       ofSecret,
		"SecretsManager::ResourcePolicy":         ofSecret,
		"Logs::LogGroup": {
			name: "LogGroupName", id: "{name}", values: values{"Arn": "{arn:logs}log-group:{name}:*"},
		},
		"Logs::MetricFilter":       {name: "FilterName", id: "{name}"},
		"Logs::SubscriptionFilter": {name: "FilterName", id: "{name}"},
		"Backup::BackupVault": {
			name: "BackupVaultName", id: "{name}", values: values{"BackupVaultArn": "{arn:backup}backup-vault:{name}"},
		},
		"Backup::BackupPlan":          {id: "{uuid}", values: values{"BackupPlanArn": "{arn:backup}backup-plan:{id}"}},
		"Backup::BackupSelection":     {id: "{uuid}_{.BackupPlanId}", values: values{"SelectionId": "{uuid}"}},
		"DMS::Endpoint":               {id: "{arn:dms}endpoint:{up26}"},
		"DMS::ReplicationInstance":    {id: "{arn:dms}rep:{up26}"},
		"DMS::ReplicationTask":        {id: "{arn:dms}task:{up26}"},
		"DMS::ReplicationSubnetGroup": lowerName("ReplicationSubnetGroupIdentifier"),
	}
}
