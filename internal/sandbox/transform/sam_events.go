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
		"Schedule": event.rule, "CloudWatchEvent": event.rule, "EventBridgeRule": event.rule, "Api": event.route,
	}
	if !t.machine {
		for _, kind := range strings.Fields("SQS Kinesis DynamoDB") {
			generators[kind] = event.poll
		}
		generators["S3"], generators["Cognito"], generators["SNS"] = event.bucket, event.userPool, event.topic
		generators["HttpApi"] = event.route
	}
	for label, definition := range entries(t.properties.Get("Events")) {
		e := event{target: t, label: label, eventID: t.id + label, kind: typeOf(definition), settings: definition.Get("Properties")}
		if generate, ok := generators[e.kind]; ok {
			generate(e)
		} else {
			e.refuseUnmodelled("an event of the type " + e.kind)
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
		case "Queue", "Stream":
			name = "EventSourceArn"
		case "DestinationConfig":
			failure := value.Get("OnFailure")
			if kind := typeOf(failure); kind != "" {
				e.allowSending(e.eventID+kind+"Policy", kind, failure.Get("Destination"))
			}
			value = optional("OnFailure", failure.Without("Type"))
		}
		properties[name] = value
	}
	e.emit(e.eventID, "AWS::Lambda::EventSourceMapping", object(properties))
	e.allowManaged("service-role/AWSLambda" + strings.Replace(e.kind, "SQS", "SQSQueue", 1) + "ExecutionRole")
}

func (e event) topic() {
	topic := e.settings.Get("Topic")
	e.permitService("sns", topic)
	e.emit(e.eventID, "AWS::SNS::Subscription", pick(e.settings, "Region FilterPolicy FilterPolicyScope RedrivePolicy").and(fields{
		"Endpoint": e.arn, "Protocol": str("lambda"), "TopicArn": topic,
	}))
}

func (e event) rule() {
	s, destination := e.settings, pick(e.settings, "Input InputPath InputTransformer RetryPolicy")
	destination["Arn"], destination["Id"] = e.arn, cmp.Or(s.Get("Target", "Id"), str(e.eventID+"Target"))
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
