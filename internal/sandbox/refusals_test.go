package sandbox_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestF10F54F56F62TemplatesRefusedAtOnce(t *testing.T) {
	base := "Resources:" + queue
	w := shop(t, sandbox.Unknowns{}, base)
	for want, template := range map[string]string{
		"At least one Resources member must be defined.":                  "Resources: {}",
		"Unresolved resource dependencies [Queue] in the Resources block": "Resources:" + reader,
		"dependencies [Gone] in the Outputs block":                        base + "\nOutputs: {A: {Value: !Ref Gone}}",
		"dependencies [Gone] in the Resources block":                      edit(t, base, "Queue'", "Queue', DependsOn: Gone"),
		"format error: Unresolved resource dependencies [Queue]": "Conditions: {F: !Equals [a, b]}\n" + edit(t,
			base, "Queue'", "Queue', Condition: F") + reader,
		"Circular dependency":                      edit(t, base, "Queue'", "Queue', DependsOn: Reader") + reader,
		"Update of resource type is not permitted": "Resources:" + edit(t, spare, "Spare", "Queue"),
		"Number of outputs, 201":                   base + "\nOutputs:" + repeat(201, "\n  O%d: {Value: a}"),
		"Number of parameters, 201": base + "\nParameters:" + repeat(201,
			"\n  P%d: {Type: String, Default: a}"),
		"Number of dynamic references, 61": base + edit(t,
			reader, "!GetAtt Queue.QueueName", "'"+repeat(61, "{{resolve:ssm:a%d}}")+"'"),
		"may not exceed":                   base + "\n#" + strings.Repeat("x", 1_000_000),
		"Parameters: [P] must have values": base + "\nParameters: {P: {Type: String}}",
		"must be one of AllowedValues": base +
			"\nParameters: {P: {Type: String, Default: a, AllowedValues: [b]}}",
		"Unable to fetch parameters [/x] from parameter store": base +
			"\nParameters: {P: {Type: 'AWS::SSM::Parameter::Value<String>', Default: /x}}",
		"rule Check failed. too old": base +
			"\nRules: {Check: {Assertions: [{Assert: {'Fn::Contains': [[a], b]}, AssertDescription: too old}]}}",
		"must evaluate to a String": base + "\nOutputs: {A: {Value: [a]}}",
	} {
		refused(t, w.try(w.input("shop", template)), want)
	}
}

func TestF24F45F54RequestsRefusedAtOnce(t *testing.T) {
	type input = cloudformation.CreateStackInput
	w := shop(t, sandbox.Unknowns{}, "Resources:"+queue)
	body := func(text string) func(*input) { return func(in *input) { in.TemplateBody = &text } }
	for want, spoil := range map[string]func(*input){
		"AlreadyExistsException: Stack [shop] already exists": func(in *input) { in.StackName = aws.String("shop") },
		"at 'stackName' failed to satisfy":                    func(in *input) { in.StackName = aws.String(strings.Repeat("a", 129)) },
		"at 'clientRequestToken' failed to satisfy":           func(in *input) { in.ClientRequestToken = aws.String("a_b") },
		"[Extra] do not exist in the template": func(in *input) {
			in.Parameters = []types.Parameter{{ParameterKey: aws.String("Extra")}}
		},
		"less than or equal to 51200": body("Resources:" + queue + strings.Repeat(" ", 51200)),
		"[CAPABILITY_IAM]":            body("Resources: {R: {Type: 'AWS::IAM::Role'}}"),
		"[CAPABILITY_NAMED_IAM]":      body("Resources: {R: {Type: 'AWS::IAM::Role', Properties: {RoleName: r}}}"),
		"[CAPABILITY_AUTO_EXPAND]":    body("Transform: AWS::LanguageExtensions\nResources:" + queue),
	} {
		in := &input{StackName: aws.String("new"), TemplateBody: aws.String("Resources:" + queue)}
		spoil(in)
		_, err := w.cfn.CreateStack(t.Context(), in)
		refused(t, err, want)
	}
	equal(t, len(w.Stacks()), 1)
}

func TestF54AccountLimits(t *testing.T) {
	w := newWorld(t, sandbox.Options{Latency: sandbox.Fixed(time.Second), Limits: sandbox.Limits{Stacks: 2, ConcurrentResources: 3}})
	limits, err := w.cfn.DescribeAccountLimits(t.Context(), &cloudformation.DescribeAccountLimitsInput{})
	check(t, err)
	equal(t, fmt.Sprint(*limits.AccountLimits[0].Name, *limits.AccountLimits[0].Value), "ConcurrentResourcesLimit3")
	create := func(name string) error {
		_, err := w.cfn.CreateStack(t.Context(), &cloudformation.CreateStackInput{
			StackName: &name, TemplateBody: aws.String("Resources:" + queue + spare),
		})
		return err
	}
	check(t, create("a"))
	refused(t, create("b"), "concurrent stack operations")
	w.now = w.now.Add(time.Second)
	check(t, create("b"))
	refused(t, w.Deploy("c", "Resources:"+queue, nil, stack.Settings{}), "Limit for stack")
}

func TestF57RepeatedRequests(t *testing.T) {
	for want, unknowns := range map[string]sandbox.Unknowns{
		"":                            {},
		"TokenAlreadyExistsException": {RepeatedExecuteTokenExists: true},
		"InvalidChangeSetStatus":      {RepeatedExecuteBadStatus: true, ExecutedChangeSetLosesName: true},
	} {
		w := shop(t, unknowns, "Resources:"+queue)
		in := w.input("shop", "Resources:"+queue+spare)
		in.ClientToken = aws.String("token")
		set, other := w.propose(in), w.propose(w.input("shop", "Resources:"+spare))
		equal(t, *w.propose(in).ChangeSetId, *set.ChangeSetId)
		in.TemplateBody = aws.String("Resources:" + spare)
		refused(t, w.try(in), "mismatch with existing attribute Template")

		execute := func(id *string) error {
			_, err := w.cfn.ExecuteChangeSet(t.Context(),
				&cloudformation.ExecuteChangeSetInput{ChangeSetName: id, ClientRequestToken: aws.String("go")})
			return err
		}
		check(t, execute(set.ChangeSetId))
		if want == "" {
			check(t, execute(set.ChangeSetId))
		} else {
			refused(t, execute(set.ChangeSetId), want)
		}
		equal(t, len(w.Operations()), 2)
		equal(t, w.view(set.ChangeSetId, false).ExecutionStatus, types.ExecutionStatusExecuteComplete)
		_, err := w.cfn.DescribeChangeSet(t.Context(),
			&cloudformation.DescribeChangeSetInput{StackName: in.StackName, ChangeSetName: in.ChangeSetName})
		equal(t, err != nil, unknowns.ExecutedChangeSetLosesName)
		refused(t, execute(other.ChangeSetId), "ChangeSetNotFound")

		next := w.propose(w.input("shop", "Resources:"+spare))
		refused(t, execute(next.ChangeSetId), "The client request token go has already been used for this stack")
		w.deploy("shop", "Resources:"+queue)
		listed, err := w.cfn.ListChangeSets(t.Context(), &cloudformation.ListChangeSetsInput{StackName: in.StackName})
		check(t, err)
		equal(t, listed.Summaries[0].ExecutionStatus, types.ExecutionStatusObsolete)
	}
}

func TestParameterConstraintsAndRules(t *testing.T) {
	w := shop(t, sandbox.Unknowns{}, "Resources:"+queue)
	for _, c := range []struct{ declaration, accepted, refused, want string }{
		{"Type: Number", "1.5", "one", "be a number"},
		{"Type: List<Number>", "1, 2", "1,two", "be a number"},
		{"Type: Number, MinValue: 1, MaxValue: 3", "3", "4", "between MinValue and MaxValue"},
		{"Type: String, MinLength: 2", "ab", "é", "between MinLength and MaxLength"},
		{"Type: String, NoEcho: true, AllowedPattern: '[a-z]+'", "ab", "ab1", "match pattern"},
		{"Type: CommaDelimitedList, AllowedValues: [a, b]", "a,b", "a,c", "one of AllowedValues"},
	} {
		template := "Resources:" + queue + "\nParameters: {P: {" + c.declaration + "}}"
		check(t, w.try(w.input("shop", template, "P", c.accepted)))
		refused(t, w.try(w.input("shop", template, "P", c.refused)), c.want)
	}
	refused(t, w.try(w.input("shop", "Parameters: {P: {Type: Text, Default: a}}\nResources:"+queue)), "Unrecognized parameter type: Text")

	ruled := "Resources:" + queue + "\nParameters: {P: {Type: String}}" +
		"\nRules: {R: {RuleCondition: !Not [!Equals [!Ref P, free]], Assertions: [{Assert: !Equals [!Ref P, a]}]}}"
	check(t, w.try(w.input("shop", ruled, "P", "free")))
	refused(t, w.try(w.input("shop", ruled, "P", "b")), "rule R failed")
}

func TestACycleIsJudgedWithConditionsResolved(t *testing.T) {
	template := "Parameters: {Loop: {Type: String}}\nConditions: {Loops: !Equals [!Ref Loop, 'on']}\nResources:" + reader +
		"\n  Queue: {Type: 'AWS::SQS::Queue', Properties: {Tags: !If [Loops, [{Key: a, Value: !Ref Reader}], []]}}"
	w := shop(t, sandbox.Unknowns{}, template, "Loop", "off")
	refused(t, w.try(w.input("shop", template, "Loop", "on")), "Circular dependency")
}
