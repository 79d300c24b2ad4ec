package transform

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"splitter/internal/cfn"
)

var pathParameter = regexp.MustCompile(`\{[^}]*\}`)

// route is what an Api or HttpApi event adds to its API's definition.
type route struct {
	from         owner
	path, method string
	operation    *cfn.Node
}

func implicitAPI(kind string) string {
	return map[string]string{"Api": "ServerlessRestApi", "HttpApi": "ServerlessHttpApi"}[kind]
}

func (e event) route() {
	property := map[string]string{"Api": "RestApiId", "HttpApi": "ApiId"}[e.kind]
	api, stage := implicitAPI(e.kind), "Prod"
	if given := e.settings.Get(property); given != nil {
		api = cmp.Or(given.Get("Ref").Scalar(), given.Scalar())
		if typeOf(e.source.Get(api)) != samPrefix+e.kind {
			e.refuseEvent(property + " must be a valid reference to an '" + samPrefix + e.kind + "' resource in same template.")
			return
		}
		stage = cmp.Or(e.source.Get(api, "Properties", "StageName").Scalar(), "Stage")
	}
	path, method := cmp.Or(e.settings.Get("Path").Scalar(), "$default"), strings.ToLower(cmp.Or(e.settings.Get("Method").Scalar(), "any"))
	integration := fields{"httpMethod": str("POST"), "type": str("aws_proxy")}
	if e.machine {
		integration["type"], integration["credentials"] = str("aws"), e.invokerRole(e.eventID+"Role", "apigateway")
		integration["uri"] = sub("arn:${AWS::Partition}:apigateway:${AWS::Region}:states:action/StartExecution", nil)
		integration["requestTemplates"] = optional("application/json", sub(`{"stateMachineArn": "${`+e.id+`}"}`, nil))
	} else {
		integration["uri"] = invocationURI(e.arn)
		e.permitRoute(api, stage, method, path)
	}
	if method == "any" {
		method = "x-amazon-apigateway-any-method"
	}
	operation := optional("x-amazon-apigateway-integration", object(integration))
	e.routes[api] = append(e.routes[api], route{e.owner, path, method, e.conditional(operation)})
}

func (e event) permitRoute(api, stage, method, path string) {
	switch {
	case e.kind == "HttpApi":
		stage = ""
	case cfn.Alphanumeric(stage) != stage:
		stage = digest(str(stage))
	}
	if method == "any" {
		method = "*"
	}
	scope := "*/" + strings.ToUpper(method) + pathParameter.ReplaceAllString(strings.TrimPrefix(path, "$default"), "*")
	e.permit(e.eventID+"Permission"+stage, "apigateway.amazonaws.com", fields{"SourceArn": e.executeARN(ref(api), scope)})
}

func (s *sam) executeARN(api *cfn.Node, scope string) *cfn.Node {
	return sub("arn:"+s.partition()+":execute-api:${AWS::Region}:${AWS::AccountId}:${__ApiId__}/"+scope, fields{"__ApiId__": api})
}

func invocationURI(function *cfn.Node) *cfn.Node {
	return sub("arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/${__FunctionArn__}/invocations",
		fields{"__FunctionArn__": function})
}

// addImplicitAPIs declares the APIs of events that name none. Such an API exists when any of its
// functions does, and takes the most careful of their policies.
func (s *sam) addImplicitAPIs(globals *cfn.Node) {
	for _, kind := range []string{"Api", "HttpApi"} {
		id := implicitAPI(kind)
		if len(s.routes[id]) == 0 || s.source.Get(id) != nil {
			continue
		}
		used := func(attribute string) []string {
			seen := map[string]bool{}
			for _, r := range s.routes[id] {
				seen[r.from.definition.Get(attribute).Scalar()] = true
			}
			return slices.Sorted(maps.Keys(seen))
		}
		api := fields{
			"Type": str(samPrefix + kind), "Properties": globals.Get(kind), "Condition": s.anyOf(id+"Condition", used("Condition")),
		}
		if kind == "Api" {
			api["Properties"] = inherit(globals.Get(kind), optional("StageName", str("Prod")))
		}
		for _, attribute := range []string{"DeletionPolicy", "UpdateReplacePolicy"} {
			for _, policy := range []string{"Delete", "Snapshot", "Retain"} {
				if slices.Contains(used(attribute), policy) {
					api[attribute] = str(policy)
				}
			}
		}
		s.source = with(s.source, id, object(api))
	}
}

// anyOf names a condition that holds when one of the given ones does; "" always holds.
func (s *sam) anyOf(name string, conditions []string) *cfn.Node {
	if slices.Contains(conditions, "") {
		return nil
	}
	if len(conditions) == 1 {
		return str(conditions[0])
	}
	var either *cfn.Node
	for _, condition := range conditions {
		if term := optional("Condition", str(condition)); either == nil {
			either = term
		} else {
			either = cfn.NewCall("Fn::Or", list(either, term))
		}
	}
	s.conditions = with(s.conditions, name, either)
	return str(name)
}
