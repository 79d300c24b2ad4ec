package physical

func apiRules() map[string]rule {
	domain := func() rule {
		return rule{name: "DomainName", id: "{name}", values: values{
			"RegionalDomainName": "d-{low10}.execute-api.{region}.{suffix}",
			"DomainNameArn":      "arn:{partition}:apigateway:{region}::/domainnames/{name}",
		}}
	}
	restDomain := domain()
	restDomain.values["DistributionDomainName"] = "d{low13}.cloudfront.net"
	return map[string]rule{
		"ApiGateway::RestApi":          {id: "{low10}", values: values{"RootResourceId": "{low10.root}"}},
		"ApiGateway::Resource":         {id: "{low6}", slot: "{.ParentId}|{.PathPart}"},
		"ApiGateway::Method":           {id: "{opaque}"},
		"ApiGateway::Authorizer":       {id: "{low6}"},
		"ApiGateway::Deployment":       {id: "{low6}"},
		"ApiGateway::RequestValidator": {id: "{low6}"},
		"ApiGateway::Stage":            {name: "StageName", id: "{name}"},
		"ApiGateway::Model":            {name: "Name", id: "{name}"},
		"ApiGateway::Account":          {id: "{opaque}"},
		"ApiGateway::ApiKey":           {id: "{low10}"},
		"ApiGateway::UsagePlan":        {id: "{low6}"},
		"ApiGateway::UsagePlanKey":     {id: "{.KeyId}:{.UsagePlanId}"},
		"ApiGateway::GatewayResponse":  {id: "{.RestApiId}:{.ResponseType}"},
		"ApiGateway::BasePathMapping":  {id: "{opaque}", values: values{"BasePath": "{.BasePath|(none)}"}},
		"ApiGateway::DomainName":       restDomain,
		"ApiGatewayV2::DomainName":     domain(),
		"ApiGatewayV2::Api":            {id: "{low10}", values: values{"ApiEndpoint": "{scheme}://{id}.execute-api.{region}.{suffix}"}},
		"ApiGatewayV2::Route":          {id: "{low7}", slot: "{.ApiId}|{.RouteKey}"},
		"ApiGatewayV2::Integration":    {id: "{low7}"},
		"ApiGatewayV2::Authorizer":     {id: "{low6}"},
		"ApiGatewayV2::Deployment":     {id: "{low6}"},
		"ApiGatewayV2::ApiMapping":     {id: "{low6}"},
		"ApiGatewayV2::Stage":          {name: "StageName", id: "{name}", slot: "{.ApiId}|{name}"},
		"AppSync::GraphQLApi": {id: "{arn:appsync}apis/{low26}", values: values{
			"ApiId": "{low26}", "Arn": "{id}",
			"GraphQLDns":  "{low26.host}.appsync-api.{region}.{suffix}",
			"GraphQLUrl":  "https://{low26.host}.appsync-api.{region}.{suffix}/graphql",
			"RealtimeDns": "{low26.host}.appsync-realtime-api.{region}.{suffix}",
			"RealtimeUrl": "wss://{low26.host}.appsync-realtime-api.{region}.{suffix}/graphql",
		}},
		"AppSync::GraphQLSchema": {id: "{.ApiId}GraphQLSchema"},
		"AppSync::ApiKey": {
			id: "{arn:appsync}apis/{.ApiId}/apikeys/da2-{low26}", values: values{"ApiKey": "da2-{low26}", "Arn": "{id}"},
		},
		"AppSync::DataSource":            {name: "Name", id: "{arn:appsync}apis/{.ApiId}/datasources/{name}"},
		"AppSync::Resolver":              {id: "{arn:appsync}apis/{.ApiId}/types/{.TypeName}/resolvers/{.FieldName}"},
		"AppSync::FunctionConfiguration": {id: "{arn:appsync}apis/{.ApiId}/functions/{low26}", values: values{"FunctionId": "{low26}"}},
	}
}
