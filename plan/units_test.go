package plan_test

import (
	"strings"
	"testing"

	"splitter/internal/cfn"
	"splitter/internal/cfn/cfntest"
	"splitter/internal/fixture"
	"splitter/plan"
)

const handWritten = `Resources:
  SharedRole: {Type: AWS::IAM::Role}
  CreateOrderLogs: {Type: AWS::Logs::LogGroup}
  CreateOrder: {Type: AWS::Lambda::Function, DependsOn: CreateOrderLogs, Properties: {Role: !Ref SharedRole}}
  Release7: {Type: AWS::Lambda::Version, Properties: {FunctionName: !Ref CreateOrder}}
  Live: {Type: AWS::Lambda::Alias, Properties: {FunctionName: !Ref CreateOrder, FunctionVersion: !Ref Release7}}
  Slow: {Type: AWS::CloudWatch::Alarm, Properties: {AlarmActions: [!Ref Pager], Dimensions: [{Value: !Ref CreateOrder}]}}
  Pager: {Type: AWS::SNS::Topic}
  ListOrders: {Type: AWS::Lambda::Function, Properties: {Role: !Ref SharedRole}}
  Nightly: {Type: AWS::Events::Rule, Properties: {Targets: [{Arn: !GetAtt Report.Arn}]}}
  Report: {Type: AWS::Lambda::Function, Properties: {Role: !Ref Reader}}
  Reader: {Type: AWS::IAM::Role}
  Reading: {Type: AWS::IAM::Policy, Properties: {Roles: [!Ref Reader], PolicyDocument: {Resource: !Ref Ledger}}}
  Ledger: {Type: AWS::DynamoDB::Table}
  Throttled: {Type: AWS::CloudWatch::Alarm, Properties: {Dimensions: [{Value: !Ref Ledger}]}}
  Api: {Type: AWS::ApiGateway::RestApi}
  Root: {Type: AWS::ApiGateway::Resource, Properties: {RestApiId: !Ref Api, PathPart: v1}}
  Path: {Type: AWS::ApiGateway::Resource, Properties: {RestApiId: !Ref Api, ParentId: !Ref Root, PathPart: billing}}
  Get: {Type: AWS::ApiGateway::Method, Properties: {RestApiId: !Ref Api, ResourceId: !Ref Path, Integration: {Uri: !Ref Report}}}
  ApiDeployment1798894044340: {Type: AWS::ApiGateway::Deployment, DependsOn: Get, Properties: {RestApiId: !Ref Api}}
`

func appOf(tb testing.TB, app fixture.App) *plan.Monolith {
	tb.Helper()
	env := cfn.Environment{StackName: app.Stack}
	if env.StackName == "" {
		env.StackName = "shop"
	}
	m, err := plan.NewMonolith(plan.Input{Template: cfntest.Parse(tb, app.Template()), Env: env})
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

// idStarting finds the first resource whose logical id starts so.
func idStarting(tb testing.TB, m *plan.Monolith, start string) string {
	tb.Helper()
	for _, r := range m.Template.Resources() {
		if strings.HasPrefix(r.ID, start) {
			return r.ID
		}
	}
	tb.Fatalf("no logical id starts with %s", start)
	return ""
}

func TestUnitsAndGroups(t *testing.T) {
	hand := monolithOf(t, cfntest.Parse(t, handWritten))
	rest, http := appOf(t, fixture.App{Kind: fixture.RestAPI, Resources: 200}), appOf(t, fixture.App{Kind: fixture.HTTPAPI, Resources: 200})
	graphql, services := appOf(t, fixture.App{Kind: fixture.GraphQL, Resources: 200}), appOf(t,
		fixture.App{Kind: fixture.Services, Resources: 200})
	for _, c := range []struct {
		m                *plan.Monolith
		ids, unit, group string
	}{
		{hand, "CreateOrderLogs Release7 Live Slow", "CreateOrder", "orders"},
		{hand, "ListOrders", "ListOrders", "orders"},
		{hand, "SharedRole", "SharedRole", "orders"},
		{hand, "Nightly Reader Reading", "Report", "billing"},
		{hand, "Get", "Path", "billing"},
		{hand, "Throttled", "Throttled", "throttled"},
		{hand, "ApiDeployment", "ApiDeployment", "deployment"},
		{rest, "OrdersListServiceRole OrdersListServiceRoleDefaultPolicy OrdersListLogGroup", "Orders/List", "orders"},
		{rest, "ApiordersGET ApiordersGETApiPermissionTest", "Api/orders", "orders"},
		{rest, "ApiDeployment", "Api/DeploymentStage.prod", "deployment"},
		{http, "ApiGETordersListIntegration ApiGETordersListIntegrationPermission", "Api/GET--orders-List", "orders"},
		{http, "ListOrdersServiceRole", "ListOrders", "orders"},
		{graphql, "GetOrdersStep", "GetOrdersResolver", "orders"},
		{graphql, "OrdersRole OrdersPolicy", "OrdersSource", "orders"},
		{services, "OrdersTaskLogs OrdersTaskExecutionRoleDefault BalancerHttpOrdersRule OrdersServiceTaskCountCpu OrdersMemory", "OrdersService", "orders"},
		{services, "OrdersServiceSecurityGroupfrom", "OrdersServiceSecurityGroup", "orders"},
	} {
		for start := range strings.FieldsSeq(c.ids) {
			if id := idStarting(t, c.m, start); c.m.Unit(id) != c.unit || c.m.Group(id) != c.group {
				t.Errorf("%s is in the unit %s and the group %s, want %s and %s", id, c.m.Unit(id), c.m.Group(id), c.unit, c.group)
			}
		}
	}
}

func TestTheStackIsToldFromAConstructThatHoldsEverything(t *testing.T) {
	const template = `Resources:
  ShopOrdersAB12CD34: {Type: AWS::SQS::Queue, Metadata: {aws:cdk:path: Prod/Main/Shop/Orders/Resource}}
  ShopCarts0012CD34: {Type: AWS::SQS::Queue, Metadata: {aws:cdk:path: Prod/Main/Shop/Carts/Resource}}`
	if got := plan.StackPath(cfntest.Parse(t, template).Resources()); got != "Prod/Main/" {
		t.Errorf("got %s", got)
	}
}
