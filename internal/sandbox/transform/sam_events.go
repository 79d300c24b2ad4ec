package transform

import (
	"cmp"
	"strings"

	"splitter/internal/cfn"
)

// event is one entry of a target's Events.
type event struct {
	target
	label, eventID, kind string
	settings             *cfn.Node
}

func (t target) events() {
	generators := map[string]func(event){
		"Schedule": event.rule, "CloudWatchEvent": event.rule, "EventBridgeRule": event.rule, "ScheduleV2": event.schedule, "Api": event.route,
	}
	if !t.machine {
		for _, kind := range strings.Fields("SQS Kinesis DynamoDB MSK MQ SelfManagedKafka DocumentDB") {
			generators[kind] = event.poll
		}
		generators["S3"], generators["Cognito"], generators["SNS"] = event.bucket, event.userPool, event.topic
		generators["HttpApi"], generators["CloudWatchLogs"], generators["IoTRule"] = event.route, event.logs, event.iot
		generators["AlexaSkill"] = event.alexa
	}
	for label, definition := range entries(t.properties.Get("Events")) {
		e := event{target: t, label: label, eventID: t.id + label, kind: typeOf(definition), settings: definition.Get("Properties")}
		if generate, ok := generators[e.kind]; ok {
			generate(e)
		} else {
			e.refuseEvent("Resource dict has missing or invalid value for key Type. Event Type is: " + e.kind + ".")
		}
	}
}

func (e event) refuseEvent(reason string) {
	e.refuse("Event with id [%s] is invalid. %s", e.label, reason)
}

func (e event) permitService(service string, source *cfn.Node) {
	e.permit(e.eventID+"Permission", service+".amazonaws.com", fields{"SourceArn": source})
}

func (e event) poll() {
	s := e.settings
	properties := fields{"FunctionName": e.name}
	for name, value := range entries(s) {
		switch name {
		case "Queue", "Stream", "Broker", "Cluster":
			name = "EventSourceArn"
		case "KafkaBootstrapServers":
			name, value = "SelfManagedEventSource", optional("Endpoints", optional(name, value))
		case "ConsumerGroupId":
			config := map[string]string{"MSK": "AmazonManagedKafka"}[e.kind]
			name, value = cmp.Or(config, "SelfManagedKafka")+"EventSourceConfig", optional(name, value)
		case "DestinationConfig":
			failure := value.Get("OnFailure")
			if kind := typeOf(failure); kind != "" {
				e.allowSending(e.eventID+kind+"Policy", kind, failure.Get("Destination"))
			}
			value = optional("OnFailure", failure.Without("Type"))
		case "DatabaseName", "CollectionName", "FullDocument":
			name, value = "DocumentDBEventSourceConfig", object(pick(s, "DatabaseName CollectionName FullDocument"))
		case "DynamicPolicyName", "SecretsManagerKmsKeyId":
			continue
		}
		properties[name] = value
	}
	e.emit(e.eventID, "AWS::Lambda::EventSourceMapping", object(properties))
	if role, ok := map[string]string{"SQS": "SQSQueue", "Kinesis": "Kinesis", "DynamoDB": "DynamoDB", "MSK": "MSK"}[e.kind]; ok {
		e.allowManaged("service-role/AWSLambda" + role + "ExecutionRole")
	}
}

func (e event) topic() {
	s, topic := e.settings, e.settings.Get("Topic")
	endpoint, protocol := e.arn, "lambda"
	if buffer := s.Get("SqsSubscription"); buffer != nil && buffer.Scalar() != "false" {
		endpoint, protocol = buffer.Get("QueueArn"), "sqs"
		url := buffer.Get("QueueUrl")
		if endpoint == nil {
			endpoint, url = e.queue()
		}
		e.queuePolicy(cmp.Or(buffer.Get("QueuePolicyLogicalId").Scalar(), e.eventID), endpoint, url, topic)
		mapping := e
		mapping.eventID, mapping.kind = e.eventID+"EventSourceMapping", "SQS"
		mapping.settings = pick(buffer, "BatchSize Enabled").and(fields{"Queue": endpoint})
		mapping.poll()
	} else {
		e.permitService("sns", topic)
	}
	e.emit(e.eventID, "AWS::SNS::Subscription", pick(s, "Region FilterPolicy FilterPolicyScope RedrivePolicy").and(fields{
		"Endpoint": endpoint, "Protocol": str(protocol), "TopicArn": topic,
	}))
}

func (e event) queue() (arn, url *cfn.Node) {
	id := cmp.Or(e.settings.Get("DeadLetterConfig", "QueueLogicalId").Scalar(), e.eventID+"Queue")
	e.emit(id, "AWS::SQS::Queue", object(nil))
	return getAtt(id, "Arn"), ref(id)
}

func (e event) queuePolicy(prefix string, arn, url, sender *cfn.Node) {
	e.emit(prefix+"QueuePolicy", "AWS::SQS::QueuePolicy", object(fields{
		"PolicyDocument": allowFrom("sqs:SendMessage", arn, sender), "Queues": list(url),
	}))
}

// destination is the target of a rule or a schedule, with its dead-letter queue.
func (e event) destination() fields {
	deadLetters := e.settings.Get("DeadLetterConfig", "Arn")
	if typeOf(e.settings.Get("DeadLetterConfig")) == "SQS" {
		var url *cfn.Node
		deadLetters, url = e.queue()
		e.queuePolicy(e.eventID, deadLetters, url, getAtt(e.eventID, "Arn"))
	}
	destination := pick(e.settings, "Input InputPath InputTransformer RetryPolicy")
	destination["Arn"], destination["DeadLetterConfig"] = e.arn, optional("Arn", deadLetters)
	return destination
}

func (e event) rule() {
	s, destination := e.settings, e.destination()
	destination["Id"] = cmp.Or(s.Get("Target", "Id"), str(e.eventID+"Target"))
	if !e.machine {
		e.permitService("events", getAtt(e.eventID, "Arn"))
	} else if destination["RoleArn"] = s.Get("RoleArn"); destination["RoleArn"] == nil {
		destination["RoleArn"] = e.invokerRole(e.eventID+"Role", "events")
	}
	state := map[string]*cfn.Node{"true": str("ENABLED"), "false": str("DISABLED")}[s.Get("Enabled").Scalar()]
	e.emit(e.eventID, "AWS::Events::Rule", pick(s, "Description EventBusName").and(fields{
		"Name": cmp.Or(s.Get("Name"), s.Get("RuleName")), "State": cmp.Or(s.Get("State"), state),
		"ScheduleExpression": s.Get("Schedule"), "EventPattern": s.Get("Pattern"), "Targets": list(object(destination)),
	}))
}

func (e event) schedule() {
	s, destination := e.settings, e.destination()
	if destination["RoleArn"] = s.Get("RoleArn"); destination["RoleArn"] == nil {
		destination["RoleArn"] = e.invokerRole(e.eventID+"Role", "scheduler")
	}
	copied := pick(s, "ScheduleExpression ScheduleExpressionTimezone Description State GroupName StartDate EndDate KmsKeyArn")
	e.emit(e.eventID, "AWS::Scheduler::Schedule", copied.and(fields{
		"Name": cmp.Or(s.Get("Name"), str(e.eventID)), "Target": object(destination),
		"FlexibleTimeWindow": cmp.Or(s.Get("FlexibleTimeWindow"), optional("Mode", str("OFF"))),
	}))
}

func (e event) logs() {
	group := e.settings.Get("LogGroupName")
	e.permitService("logs", sub(e.arnPattern("logs")+"log-group:${__LogGroupName__}:*", fields{"__LogGroupName__": group}))
	e.emit(e.eventID, "AWS::Logs::SubscriptionFilter", pick(e.settings, "LogGroupName FilterPattern").and(fields{"DestinationArn": e.arn}))
	e.add(str(e.eventID+"Permission"), e.eventID, "DependsOn")
}

func (e event) iot() {
	e.permitService("iot", sub(e.arnPattern("iot")+"rule/${RuleName}", fields{"RuleName": ref(e.eventID)}))
	e.emit(e.eventID, "AWS::IoT::TopicRule", optional("TopicRulePayload", pick(e.settings, "Sql AwsIotSqlVersion").and(fields{
		"Actions": list(optional("Lambda", optional("FunctionArn", e.arn))),
	})))
}

func (e event) alexa() {
	e.permit(e.eventID+"Permission", "alexa-appkit.amazon.com", fields{"EventSourceToken": e.settings.Get("SkillId")})
}

func (s *sam) arnPattern(service string) string {
	return "arn:" + s.partition() + ":" + service + ":${AWS::Region}:${AWS::AccountId}:"
}
