package transform

import (
	"cmp"
	"strconv"
	"strings"

	"splitter/internal/cfn"
)

// executionRole returns the ARN of the owner's role, which it generates unless one is given.
func (o owner) executionRole(service string) *cfn.Node {
	p, id := o.properties, o.id+"Role"
	if given := p.Get("Role"); given != nil {
		return given
	}
	o.emit(id, "AWS::IAM::Role", pick(p, "PermissionsBoundary").and(fields{
		"AssumeRolePolicyDocument": cmp.Or(p.Get("AssumeRolePolicyDocument"), trust(service)),
		"Path":                     p.Get("RolePath"), "Tags": o.tags(service),
	}))
	for i, policy := range many(p.Get("Policies")) {
		if inline, ok := o.inlinePolicy(id+"Policy"+strconv.Itoa(i), policy); ok {
			o.add(inline, id, "Properties", "Policies")
		} else if policy.IsScalar() && !strings.HasPrefix(policy.Scalar(), "arn:") {
			o.allowManaged(policy.Scalar())
		} else {
			o.add(policy, id, "Properties", "ManagedPolicyArns")
		}
	}
	return getAtt(id, "Arn")
}

// inlinePolicy reports false for an entry of Policies that names a managed policy.
func (o owner) inlinePolicy(name string, entry *cfn.Node) (*cfn.Node, bool) {
	if branches := many(entry.Get("Fn::If")); len(branches) == 3 {
		then, thenInline := o.inlinePolicy(name, branches[1])
		otherwise, otherwiseInline := o.inlinePolicy(name, branches[2])
		return cfn.NewCall("Fn::If", list(branches[0], then, otherwise)), thenInline || otherwiseInline
	}
	if !isPlainMap(entry) {
		return entry, false
	}
	if entry.Get("Statement") != nil {
		return namedPolicy(name, entry), true
	}
	for template, parameters := range entries(entry) {
		if strings.HasSuffix(strings.TrimSuffix(template, "_v2"), "Policy") {
			return namedPolicy(name, policyTemplate(template, parameters)), true
		}
	}
	o.refuse("A policy in the 'Policies' property is not valid")
	return entry, false
}

// policyTemplate keeps a template's references, each inside the ARN that it names. The template's name
// stands in for its list of actions.
func policyTemplate(name string, parameters *cfn.Node) *cfn.Node {
	const here = ":${AWS::Region}:${AWS::AccountId}:"
	arns := map[string]string{
		"TableName": "dynamodb" + here + "table/", "BucketName": "s3:::", "QueueName": "sqs" + here, "TopicName": "sns" + here,
		"FunctionName": "lambda" + here + "function:", "StreamName": "kinesis" + here + "stream/", "KeyId": "kms" + here + "key/",
		"StateMachineName": "states" + here + "stateMachine:", "EventBusName": "events" + here + "event-bus/",
		"ParameterName": "ssm" + here + "parameter/", "LogGroupName": "logs" + here + "log-group:",
	}
	var resources []*cfn.Node
	for parameter, value := range entries(parameters) {
		pattern := "${" + parameter + "}"
		if !strings.HasSuffix(parameter, "Arn") {
			pattern = "arn:${AWS::Partition}:" + cmp.Or(arns[parameter], "*"+here) + pattern
		}
		resources = append(resources, sub(pattern, fields{parameter: value}))
	}
	if len(resources) == 0 {
		return allow("sam:"+name, str("*"), nil)
	}
	return allow("sam:"+name, list(resources...), nil)
}

// allowManaged attaches one of AWS's policies to the generated role, if there is one.
func (o owner) allowManaged(name string) {
	policy := o.managed(name)
	for _, attached := range many(o.resources.Get(o.id+"Role", "Properties", "ManagedPolicyArns")) {
		if attached.Scalar() == policy.Scalar() {
			return
		}
	}
	if o.properties.Get("Role") == nil {
		o.add(policy, o.id+"Role", "Properties", "ManagedPolicyArns")
	}
}

// allowSending lets the generated role, if there is one, send to a destination.
func (o owner) allowSending(policyName, kind string, arn *cfn.Node) {
	actions := map[string]string{
		"SQS": "sqs:SendMessage", "SNS": "sns:Publish", "Lambda": "lambda:InvokeFunction", "EventBridge": "events:PutEvents",
	}
	if o.properties.Get("Role") == nil {
		o.add(namedPolicy(policyName, allow(cmp.Or(actions[kind], "s3:PutObject"), arn, nil)), o.id+"Role", "Properties", "Policies")
	}
}

// invokerRole generates a role with which a service starts the target, and returns its ARN.
func (t target) invokerRole(id, service string) *cfn.Node {
	action := "lambda:InvokeFunction"
	if t.machine {
		action = "states:StartExecution"
	}
	t.emit(id, "AWS::IAM::Role", object(fields{
		"AssumeRolePolicyDocument": trust(service), "Policies": list(namedPolicy(id+"Policy", allow(action, t.arn, nil))),
	}))
	return getAtt(id, "Arn")
}

func (s *sam) managed(name string) *cfn.Node {
	return str("arn:" + s.partition() + ":iam::aws:policy/" + name)
}

func namedPolicy(name string, document *cfn.Node) *cfn.Node {
	return object(fields{"PolicyName": str(name), "PolicyDocument": document})
}

// allow is a policy document of one statement.
func allow(action string, resource *cfn.Node, extra fields) *cfn.Node {
	statement := fields{"Effect": str("Allow"), "Action": str(action), "Resource": resource}.and(extra)
	return object(fields{"Version": str("2012-10-17"), "Statement": list(statement)})
}

func trust(service string) *cfn.Node {
	return allow("sts:AssumeRole", nil, fields{"Principal": optional("Service", str(service+".amazonaws.com"))})
}
