package transform

import (
	"cmp"

	"splitter/internal/cfn"
)

func (o owner) restAPI() {
	p := o.properties
	if p.Get("StageName") == nil {
		o.refuse("Missing required property 'StageName'.")
	}
	definition := o.apiDefinition("swagger", "2.0", p.Get("DefinitionBody") == nil || p.Get("MergeDefinitions").Scalar() == "true")
	if endpoint := p.Get("EndpointConfiguration"); endpoint != nil {
		definition["EndpointConfiguration"] = object(fields{
			"Types": list(cmp.Or(endpoint.Get("Type"), endpoint)), "VpcEndpointIds": endpoint.Get("VPCEndpointIds"),
		})
	}
	copied := pick(p,
		"Name Description BinaryMediaTypes MinimumCompressionSize Mode FailOnWarnings DisableExecuteApiEndpoint ApiKeySourceType Policy")
	o.emitMain(o.id, "AWS::ApiGateway::RestApi", copied.and(definition))

	hashed := pick(p, "OpenApiVersion").and(fields{"Definition": cmp.Or(definition["Body"], definition["BodyS3Location"])})
	if p.Get("AlwaysDeploy").Scalar() == "true" {
		hashed = str(o.serial())
	}
	deployment, stage := o.id+"Deployment"+digest(hashed), o.stageID()
	o.emit(deployment, "AWS::ApiGateway::Deployment", object(fields{
		"RestApiId": ref(o.id), "Description": str("RestApi deployment id: " + digest(hashed)),
	}))
	copied = pick(p,
		"StageName CacheClusterEnabled CacheClusterSize Variables MethodSettings AccessLogSetting CanarySetting TracingEnabled")
	o.emit(stage, "AWS::ApiGateway::Stage", copied.and(fields{
		"RestApiId": ref(o.id), "DeploymentId": ref(deployment), "Tags": tagList(p.Get("Tags")),
	}))
	o.renamed[o.id+".Deployment"] = deployment
}

func (o owner) httpAPI() {
	p, stage := o.properties, o.stageID()
	o.emitMain(o.id, "AWS::ApiGatewayV2::Api", pick(p, "FailOnWarnings").and(o.apiDefinition("openapi", "3.0.1", true)))
	o.emit(stage, "AWS::ApiGatewayV2::Stage",
		pick(p, "AccessLogSettings DefaultRouteSettings RouteSettings StageVariables Tags").and(fields{
			"ApiId": ref(o.id), "StageName": cmp.Or(p.Get("StageName"), str("$default")), "AutoDeploy": str("true"),
		}))
}

func (o owner) stageID() string {
	name := o.properties.Get("StageName")
	id := o.id + name.Scalar() + "Stage"
	if name == nil || name.Scalar() == "$default" {
		id = o.id + "ApiGatewayDefaultStage"
	} else if cfn.Alphanumeric(name.Scalar()) != name.Scalar() {
		id = o.id + "Stage" + digest(name)
	}
	o.renamed[o.id+".Stage"] = id
	return id
}

// apiDefinition gives Body or BodyS3Location. Settings that SAM spreads over the document are kept
// whole under one key each, which is enough to carry their references into the hash.
func (o owner) apiDefinition(dialect, version string, addRoutes bool) fields {
	p := o.properties
	if uri := p.Get("DefinitionUri"); uri != nil && p.Get("DefinitionBody") == nil {
		return fields{"BodyS3Location": s3Location(uri)}
	}
	body := cmp.Or(p.Get("DefinitionBody"), object(fields{
		dialect: str(version), "paths": object(nil), "info": object(fields{"version": str("1.0"), "title": ref("AWS::StackName")}),
	}))
	for _, r := range o.routes[o.id] {
		if declared := body.Get("paths", r.path, r.method); addRoutes && declared.Get("x-amazon-apigateway-integration") == nil {
			body = setPath(body, []string{"paths", r.path, r.method}, inherit(declared, r.operation))
		}
	}
	body = with(body, "x-amazon-apigateway-cors", cmp.Or(p.Get("Cors"), p.Get("CorsConfiguration")))
	body = with(body, "x-amazon-apigateway-gateway-responses", p.Get("GatewayResponses"))
	body = with(body, "x-amazon-apigateway-policy", p.Get("Auth", "ResourcePolicy"))
	body = with(body, "definitions", p.Get("Models"))
	for name, authorizer := range entries(p.Get("Auth", "Authorizers")) {
		body = setPath(body, []string{"securityDefinitions", name, "x-amazon-apigateway-authorizer"}, authorizer)
		function := authorizer.Get("FunctionArn")
		byDefault := dialect == "swagger" && authorizer.Get("DisableFunctionDefaultPermissions").Scalar() != "true"
		wanted := byDefault || authorizer.Get("EnableFunctionDefaultPermissions").Scalar() == "true"
		if function != nil && wanted {
			target{owner: o, name: function}.permit(o.id+name+"AuthorizerPermission", "apigateway.amazonaws.com",
				fields{"SourceArn": o.executeARN(ref(o.id), "authorizers/*")})
		}
	}
	return fields{"Body": body}
}
