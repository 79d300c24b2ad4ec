package releases_test

import (
	"strings"
	"testing"

	"splitter/internal/deploy"
	"splitter/internal/migrate"
	"splitter/internal/sandbox"
	"splitter/internal/stack"
)

func TestAParameterSwitchesAReaderBetweenConditionalGroups(t *testing.T) {
	first := scene{template: `
Parameters: {Side: {Type: String, Default: blue}}
Conditions:
  IsBlue: !Equals [!Ref Side, blue]
  IsGreen: !Not [!Condition IsBlue]
Resources:
  Vpc: {Type: 'AWS::EC2::VPC', Properties: {CidrBlock: 10.0.0.0/16}}
  Blue: {Type: 'AWS::EC2::SecurityGroup', Condition: IsBlue, Properties: {VpcId: !Ref Vpc, GroupDescription: blue}}
  Green: {Type: 'AWS::EC2::SecurityGroup', Condition: IsGreen, Properties: {VpcId: !Ref Vpc, GroupDescription: green}}
  Fn:
    Type: AWS::Lambda::Function
    Properties: {VpcConfig: {SecurityGroupIds: [!If [IsBlue, !Ref Blue, !Ref Green]]}}
`, layout: "resources: {network: [Vpc, Blue, Green]}"}
	first.bothWays(t, func(t *testing.T, e *env) {
		e.deploy(first.template, given("Side", "green"))
		e.wantHappened("created Green", "updated Fn", "deleted Blue")
		if got := e.live("Fn").Properties.Get("VpcConfig", "SecurityGroupIds").Index(0).Scalar(); got != e.live("Green").PhysicalID {
			t.Errorf("the function is in the group %s", got)
		}
	})
}

func TestAConditionTurnsOffAChainOverThreeStacks(t *testing.T) {
	first := scene{template: `
Parameters: {Feature: {Type: String, Default: 'on'}}
Conditions: {Wanted: !Equals [!Ref Feature, 'on']}
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table'}
  Producer: {Type: 'AWS::SNS::Topic', Condition: Wanted}
  Middle: {Type: 'AWS::SNS::Topic', Condition: Wanted, Properties: {DisplayName: !Ref Producer}}
  Reader: {Type: 'AWS::SNS::Topic', Condition: Wanted, Properties: {DisplayName: !Ref Middle}}
`, layout: "resources: {network: [Producer], data: [Orders, Middle], app: [Reader]}"}
	first.bothWays(t, func(_ *testing.T, e *env) {
		e.deploy(first.template, given("Feature", "off"))
		e.wantHappened("deleted Reader", "deleted Middle", "deleted Producer")
		e.deploy(first.template, given("Feature", "on"))
		e.wantHappened("created Producer", "created Middle", "created Reader")
	})
}

func TestARouteIsAddedWhileTheMethodsAreInALaterStack(t *testing.T) {
	first, _ := release(t, "api-deployment-before-method")
	withRoute := func(template string) string {
		return replace(t, template, "Deploy1", "Deploy2", "DependsOn: [GetCart]", "DependsOn: [GetCart, GetOrders]") + `
  PathOrders: {Type: 'AWS::ApiGateway::Resource', Properties: {RestApiId: !Ref Api, ParentId: !GetAtt Api.RootResourceId, PathPart: orders}}
  GetOrders:
    Type: AWS::ApiGateway::Method
    Properties: {RestApiId: !Ref Api, ResourceId: !Ref PathOrders, HttpMethod: GET, AuthorizationType: AWS_IAM}
`
	}
	t.Run("with a stage of its own", func(t *testing.T) {
		first.bothWays(t, func(_ *testing.T, e *env) {
			e.deploy(withRoute(first.template))
			e.wantHappened("created PathOrders", "created GetOrders", "created Deploy2", "updated Stage", "deleted Deploy1")
			e.wantServed("GET /orders", "AWS_IAM")
		})
	})
	// As in the Serverless Framework, where nothing reads the deployment.
	t.Run("with the stage named by the deployment", func(t *testing.T) {
		unread := first
		unread.template, _, _ = strings.Cut(replace(t, first.template, "    DependsOn:", "      StageName: live\n    DependsOn:"),
			"  Stage:")
		unread.bothWays(t, func(_ *testing.T, e *env) {
			e.deploy(withRoute(unread.template))
			e.wantHappened("created PathOrders", "created GetOrders", "created Deploy2", "deleted Deploy1")
		})
	})
}

const shop = `
Resources:
  Vpc: {Type: 'AWS::EC2::VPC', Properties: {CidrBlock: 10.0.0.0/16}}
  Group: {Type: 'AWS::EC2::SecurityGroup', Properties: {VpcId: !Ref Vpc, GroupDescription: workers}}
  Orders: {Type: 'AWS::DynamoDB::Table', Properties: {TableName: orders}}
  Carts: {Type: 'AWS::DynamoDB::Table', Properties: {BillingMode: PAY_PER_REQUEST}}
  Events: {Type: 'AWS::SNS::Topic', Properties: {TopicName: events}}
  Fn:
    Type: AWS::Lambda::Function
    Properties:
      Code: {ZipFile: v1}
      VpcConfig: {SecurityGroupIds: [!Ref Group]}
      Environment: {Variables: {ORDERS: !Ref Orders, CARTS: !Ref Carts, EVENTS: !Ref Events}}
  Alarm: {Type: 'AWS::CloudWatch::Alarm', Properties: {Threshold: 1, AlarmDescription: !Sub '${Fn} ${Orders} ${Events} ${Group}'}}
Outputs:
  VpcId: {Value: !Ref Vpc, Export: {Name: shop-vpc}}
`

var shopScene = scene{template: shop, layout: "resources: {network: [Vpc, Group], data: [Orders, Carts, Events], edge: [Alarm]}"}

func TestAFailedDeployGoesBackWhole(t *testing.T) {
	const carts = "\n  Carts: {Type: 'AWS::DynamoDB::Table', Properties: {BillingMode: PAY_PER_REQUEST}}"
	for name, edits := range map[string][]string{
		"a table is removed":        {carts, "", "CARTS: !Ref Carts, ", "", "Threshold: 1", "Threshold: 2"},
		"a named table is replaced": {"TableName: orders", "TableName: orders2"},
		"a named topic is replaced": {"TopicName: events", "TopicName: events2"},
		"a VPC is replaced":         {"10.0.0.0/16", "10.1.0.0/16"},
	} {
		t.Run(name, func(t *testing.T) {
			shopScene.bothWays(t, func(t *testing.T, e *env) {
				e.Box.FailNext(e.live("Alarm").Owner, sandbox.Update, "Alarm", "no capacity")
				e.fails(replace(t, shop, edits...), allow("Orders", "Carts"))
				e.wantAsAtFirst()
				e.deploy(shop)
				e.wantAsAtFirst()
			})
		})
	}
}

func TestWithNoRollbackAFailedDeployStaysAndCanGoEitherWay(t *testing.T) {
	next := replace(t, shop, "TopicName: events", "TopicName: events2")
	stopped := func(t *testing.T) *env {
		e := shopScene.split(t)
		e.Box.FailNext("shop-edge", sandbox.Update, "Alarm", "no capacity")
		e.fails(next, func(o *deploy.Options) { o.NoRollback = true })
		e.wantHappened("created Events", "updated Fn")
		return e
	}
	t.Run("on", func(t *testing.T) {
		e := stopped(t)
		e.deploy(next)
		e.wantHappened("updated Alarm", "deleted Events")
	})
	t.Run("back", func(t *testing.T) {
		e := stopped(t)
		e.deploy(shop)
		e.wantAsAtFirst()
	})
}

func TestReplacingAVPCWhoseExportIsInUseGoesBackWhole(t *testing.T) {
	shopScene.bothWays(t, func(t *testing.T, e *env) {
		const importer = "Resources: {Alerts: {Type: 'AWS::SNS::Topic', Properties: {DisplayName: !ImportValue shop-vpc}}}"
		e.Must(e.Region.Deploy("billing", importer, nil, stack.Settings{}))
		e.Snapshot()
		e.fails(replace(t, shop, "10.0.0.0/16", "10.1.0.0/16"))
		e.wantAsAtFirst()
		e.deploy(shop)
		e.wantAsAtFirst()
	})
}

func TestAFunctionAndItsLogGroupComeBack(t *testing.T) {
	const report = `
  Report: {Type: 'AWS::Lambda::Function', Properties: {FunctionName: report}}
  ReportLogs: {Type: 'AWS::Logs::LogGroup', Properties: {LogGroupName: !Sub '/aws/lambda/${Report}', RetentionInDays: 7}}`
	const rest = `
Resources:
  Orders: {Type: 'AWS::DynamoDB::Table'}
  Alerts: {Type: 'AWS::SNS::Topic'}
  Fn: {Type: 'AWS::Lambda::Function', Properties: {Code: {ZipFile: v1}}}`
	first := scene{
		template: rest + report,
		layout:   "layers: [data, {name: app, source: true}, jobs]\nresources: {data: [Orders], jobs: [Alerts, Report, ReportLogs]}",
	}
	first.bothWays(t, func(t *testing.T, e *env) {
		logs := e.live("ReportLogs")
		e.deploy(rest, allow("ReportLogs"))
		e.deploy(replace(t, rest+report, "v1", "v3", "RetentionInDays: 7", "RetentionInDays: 30"))
		e.wantProperty("Fn", "Code.ZipFile", "v3")
		e.wantProperty("ReportLogs", "RetentionInDays", "30")
		if e.layout != nil && e.live("ReportLogs").Serial != logs.Serial {
			t.Error("the log group that the split retained was not taken back")
		}
	})
}

func TestWhatWasLeftBehindIsRememberedThroughALaterMove(t *testing.T) {
	const logs = `
  Logs: {Type: 'AWS::Logs::LogGroup', Properties: {LogGroupName: reports}}`
	const rest = `
Resources:
  Alerts: {Type: 'AWS::SNS::Topic'}
  Pages: {Type: 'AWS::SNS::Topic'}
  Fn: {Type: 'AWS::Lambda::Function'}`
	const layers = "layers: [{name: app, source: true}, jobs]\n"
	e := scene{template: rest + logs, layout: layers + "resources: {jobs: [Alerts, Logs]}"}.split(t)
	original := e.live("Logs")
	e.deploy(rest, allow("Logs"))

	_, _, err := e.TryPlan(layers+"resources: {jobs: [Alerts, Logs, Pages]}", migrate.Given{})
	e.Must(err)
	e.Must(e.Apply(migrate.Options{}))
	e.useLayout(layers + "resources: {jobs: [Alerts, Logs, Pages]}")
	e.deploy(rest + logs)
	if e.live("Logs").Serial != original.Serial {
		t.Error("the log group was not taken back")
	}
}
