package physical

func computeRules() map[string]rule {
	named := func(property, arn string) rule { return rule{name: property, id: "{name}", values: values{"Arn": arn}} }
	return map[string]rule{
		"Lambda::Function":   {name: "FunctionName", limit: 64, id: "{name}", values: values{"Arn": "{arn:lambda}function:{name}"}},
		"Lambda::Permission": {id: "{generated}"},
		"Lambda::Version":    {id: "{arn:lambda}function:{function.FunctionName}:{serial}", values: values{"Version": "{serial}"}},
		"Lambda::Alias":      {name: "Name", id: "{arn:lambda}function:{function.FunctionName}:{name}"},
		"Lambda::Url": {id: "{arn:lambda}function:{function.TargetFunctionArn}{qualifier}", values: values{
			"FunctionUrl": "https://{low32}.lambda-url.{region}.on.aws/",
		}},
		"Lambda::LayerVersion":       {name: "LayerName", id: "{arn:lambda}layer:{name}:{serial}"},
		"Lambda::EventInvokeConfig":  {id: "{opaque}"},
		"Lambda::EventSourceMapping": {id: "{uuid}", values: values{"EventSourceMappingArn": "{arn:lambda}event-source-mapping:{id}"}},
		"Events::EventBus":           named("Name", "{arn:events}event-bus/{name}"),
		"Events::Rule": {
			name: "Name", limit: 64, id: "{bus:|}{name}", reborn: "{arn:events}rule/{bus:/}{name}",
			values: values{"Arn": "{arn:events}rule/{bus:/}{name}"},
		},
		"Scheduler::Schedule": named("Name", "{arn:scheduler}schedule/{.GroupName|default}/{name}"),
		"StepFunctions::StateMachine": {
			name: "StateMachineName", limit: 80, id: "{arn:states}stateMachine:{name}", values: values{"Name": "{name}"},
		},
		"ECS::Cluster":        named("ClusterName", "{arn:ecs}cluster/{name}"),
		"ECS::TaskDefinition": {name: "Family", id: "{arn:ecs}task-definition/{name}:{serial}"},
		"ECS::Service": {name: "ServiceName", id: "{arn:ecs}service/{tail.Cluster|default}/{name}", values: values{
			"Cluster": "{.Cluster|default}", "Name": "{name}",
		}},
		"EC2::Instance": {id: "i-{hex17}", values: values{
			"AvailabilityZone": "{zone}", "PrivateIp": "{privateip}", "PublicIp": "{ip}", "VpcId": "vpc-{hex17}",
			"PrivateDnsName": "{id}.{region}.compute.internal", "PublicDnsName": "ec2-{low8}.{region}.compute.{suffix}",
		}},
		"EC2::KeyPair": {name: "KeyName", id: "{name}", values: values{"KeyPairId": "key-{hex17}"}},
		"EC2::LaunchTemplate": {name: "LaunchTemplateName", id: "lt-{hex17}", slot: "{name}", values: values{
			"DefaultVersionNumber": "1", "LatestVersionNumber": "1",
		}},
		"AutoScaling::AutoScalingGroup": {name: "AutoScalingGroupName", id: "{name}", values: values{
			"AutoScalingGroupARN": "{arn:autoscaling}autoScalingGroup:{uuid}:autoScalingGroupName/{name}",
		}},
		"AutoScaling::LaunchConfiguration": {name: "LaunchConfigurationName", id: "{name}"},
		"AutoScaling::LifecycleHook":       {name: "LifecycleHookName", id: "{name}"},
		"AutoScaling::ScalingPolicy": {
			name: "PolicyName", id: "{arn:autoscaling}scalingPolicy:{uuid}:autoScalingGroupName/{.AutoScalingGroupName}:policyName/{name}",
		},
		"ApplicationAutoScaling::ScalableTarget": {id: "{.ResourceId}|{.ScalableDimension}|{.ServiceNamespace}"},
		"ApplicationAutoScaling::ScalingPolicy": {
			name: "PolicyName", slot: "{target.ResourceId}|{target.ScalableDimension}|{name}",
			id:     "{arn:autoscaling}scalingPolicy:{uuid}:resource/{target.ServiceNamespace}/{target.ResourceId}:policyName/{name}",
			values: values{"ScalableDimension": "{target.ScalableDimension}"},
		},
		"AppRunner::Service": {name: "ServiceName", limit: 40, id: "{arn:apprunner}service/{name}/{hex32}", slot: "{name}", values: values{
			"ServiceId": "{hex32}", "ServiceUrl": "{low10}.{region}.awsapprunner.com", "Status": "RUNNING",
		}},
		"AppRunner::VpcConnector": {name: "VpcConnectorName", id: "{arn:apprunner}vpcconnector/{name}/1/{hex32}"},
		"AppRunner::AutoScalingConfiguration": {
			name: "AutoScalingConfigurationName", id: "{arn:apprunner}autoscalingconfiguration/{name}/1/{hex32}",
		},
		"CloudWatch::Alarm":      named("AlarmName", "{arn:cloudwatch}alarm:{name}"),
		"CloudWatch::Dashboard":  {name: "DashboardName", id: "{name}"},
		"IoT::TopicRule":         named("RuleName", "{arn:iot}rule/{name}"),
		"CodeBuild::Project":     named("Name", "{arn:codebuild}project/{name}"),
		"CodePipeline::Pipeline": {name: "Name", id: "{name}", values: values{"Version": "1"}},
		"CodeCommit::Repository": {name: "RepositoryName", id: "{uuid}", slot: "{name}", values: values{
			"Arn": "{arn:codecommit}{name}", "Name": "{name}",
			"CloneUrlHttp": "https://git-codecommit.{region}.{suffix}/v1/repos/{name}",
			"CloneUrlSsh":  "ssh://git-codecommit.{region}.{suffix}/v1/repos/{name}",
		}},
		"ServiceCatalogAppRegistry::Application": {name: "Name", id: "{low26}", slot: "{name}", values: values{
			"Arn": "{arn:servicecatalog}/applications/{id}", "ApplicationName": "{name}",
		}},
		"ServiceCatalogAppRegistry::AttributeGroup": {name: "Name", id: "{low26}", slot: "{name}", values: values{
			"Arn": "{arn:servicecatalog}/attribute-groups/{id}",
		}},
		"CloudFormation::Stack": {id: "{arn:cloudformation}stack/{generated}/{uuid}"},
		"CloudFormation::WaitCondition": {
			id: "{arn:cloudformation}stack/{generated}/{uuid}", values: values{"Data": `{"Signal1":"Complete"}`},
		},
		"CloudFormation::WaitConditionHandle": {
			id: "https://cloudformation-waitcondition-{region}.s3.{suffix}/{generated}?Expires=86400&Signature={low26}",
		},
		"CDK::Metadata": {id: "{uuid}"},
	}
}
