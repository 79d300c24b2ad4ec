package transform

import (
	"cmp"
	"strconv"
	"strings"

	"splitter/internal/cfn"
)

// liftConnectors declares each embedded connector as a resource of its own.
func (s *sam) liftConnectors() {
	for id, definition := range entries(s.source) {
		for name, connector := range entries(definition.Get("Connectors")) {
			connector = setPath(connector, []string{"Properties", "Source", "Id"}, str(id))
			s.source = with(s.source, id+name, with(connector, "Type", str(samPrefix+"Connector")))
		}
	}
}

// endpoint is one end of a connector.
type endpoint struct {
	service        string // such as "SQS"
	arn, url, role *cfn.Node
}

func (o owner) endpoint(end *cfn.Node) (endpoint, bool) {
	id := end.Get("Id").Scalar()
	generated := o.resources.Get(id)
	parts := strings.Split(cmp.Or(typeOf(generated), typeOf(end)), "::")
	if len(parts) != 3 {
		o.refuse("Unable to find resource with logical ID '%s'.", id)
		return endpoint{}, false
	}
	e := endpoint{service: parts[1], arn: end.Get("Arn"), url: end.Get("QueueUrl"), role: end.Get("RoleName")}
	if generated == nil {
		return e, true
	}
	e.arn, e.url = getAtt(id, "Arn"), ref(id)
	switch e.service {
	case "SNS", "StepFunctions":
		e.arn = ref(id)
	case "ApiGateway", "ApiGatewayV2":
		e.arn = o.executeARN(ref(id), "*")
	}
	p := generated.Get("Properties")
	role := cmp.Or(p.Get("Role"), p.Get("RoleArn"), p.Get("ServiceRoleArn"))
	for _, destination := range many(p.Get("Targets")) {
		role = cmp.Or(role, destination.Get("RoleArn"))
	}
	if parts := many(role.Get("Fn::GetAtt")); len(parts) > 0 {
		roleID, _, _ := strings.Cut(parts[0].Scalar(), ".")
		e.role = ref(roleID)
	}
	return e, true
}

func (o owner) connector() {
	source, ok := o.endpoint(o.properties.Get("Source"))
	destinations := many(o.properties.Get("Destination"))
	for i, end := range destinations {
		suffix := ""
		if len(destinations) > 1 {
			suffix = "Destination" + strconv.Itoa(i)
		}
		if destination, found := o.endpoint(end); ok && found {
			o.connect(source, destination, suffix)
		}
	}
}

func (o owner) connect(source, destination endpoint, suffix string) {
	grant := func(role *cfn.Node, reached endpoint) {
		if role == nil {
			o.refuse("Unable to get IAM role name from the resource.")
		}
		o.emit(o.id+"Policy"+suffix, "AWS::IAM::ManagedPolicy", object(fields{
			"PolicyDocument": allow(strings.ToLower(reached.service)+":*", reached.arn, nil), "Roles": list(role),
		}))
	}
	switch {
	case source.service == "SQS" || source.service == "DynamoDB": // The function polls.
		grant(destination.role, source)
	case source.service == "Lambda" || source.service == "StepFunctions" || source.service == "AppSync" && source.role != nil:
		grant(source.role, destination)
	case destination.service == "Lambda":
		principal := strings.TrimSuffix(strings.ToLower(source.service), "v2") + ".amazonaws.com"
		target{owner: o, name: destination.arn}.permit(o.id+"WriteLambdaPermission"+suffix, principal, fields{"SourceArn": source.arn})
	case destination.service == "SQS":
		o.emit(o.id+"QueuePolicy"+suffix, "AWS::SQS::QueuePolicy", object(fields{
			"PolicyDocument": allowFrom("sqs:SendMessage", destination.arn, source.arn), "Queues": list(destination.url),
		}))
	case destination.service == "SNS":
		o.emit(o.id+"TopicPolicy"+suffix, "AWS::SNS::TopicPolicy", object(fields{
			"PolicyDocument": allowFrom("sns:Publish", destination.arn, source.arn), "Topics": list(destination.arn),
		}))
	default:
		grant(source.role, destination)
	}
}
