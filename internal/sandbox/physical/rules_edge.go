package physical

func edgeRules() map[string]rule {
	waf := func(kind string) rule {
		return rule{name: "Name", id: "{name}|{uuid}|{.Scope}", slot: "{name}|{.Scope}", values: values{
			"Id": "{uuid}", "Arn": "{arn:wafv2}{scope}/" + kind + "/{name}/{uuid}",
		}}
	}
	return map[string]rule{
		"ElasticLoadBalancing::LoadBalancer": {name: "LoadBalancerName", limit: 32, id: "{name}", values: values{
			"DNSName": "{name}-{num10}.{region}.elb.{suffix}", "CanonicalHostedZoneName": "{name}-{num10}.{region}.elb.{suffix}",
			"CanonicalHostedZoneNameID": "Z{up13}",
		}},
		"ElasticLoadBalancingV2::LoadBalancer": {
			name: "Name", limit: 32, id: "{arn:elasticloadbalancing}loadbalancer/{balancer}/{name}/{hex16}", slot: "{name}",
			values: values{
				"DNSName": "{name}-{num10}.{region}.elb.{suffix}", "CanonicalHostedZoneID": "Z{up13}",
				"LoadBalancerName": "{name}", "LoadBalancerFullName": "{balancer}/{name}/{hex16}",
			},
		},
		"ElasticLoadBalancingV2::TargetGroup": {
			name: "Name", limit: 32, id: "{arn:elasticloadbalancing}targetgroup/{name}/{hex16}", slot: "{name}",
			values: values{
				"TargetGroupName": "{name}", "TargetGroupFullName": "targetgroup/{name}/{hex16}",
				"LoadBalancerArns": "{arn:elasticloadbalancing}loadbalancer/app/{name}/{hex16}",
			},
		},
		"ElasticLoadBalancingV2::Listener": {
			id: "{arn:elasticloadbalancing}listener/{path.LoadBalancerArn}/{hex16}", slot: "{.LoadBalancerArn}|{.Port}",
		},
		"ElasticLoadBalancingV2::ListenerRule": {
			id: "{arn:elasticloadbalancing}listener-rule/{path.ListenerArn}/{hex16}", slot: "{.ListenerArn}|{.Priority}",
			values: values{"IsDefault": "false"},
		},
		"CloudFront::Distribution":                   {id: "E{up13}", values: values{"DomainName": "d{low13}.cloudfront.net"}},
		"CloudFront::CloudFrontOriginAccessIdentity": {id: "E{up13}", values: values{"S3CanonicalUserId": "{hex64}"}},
		"CloudFront::OriginAccessControl":            {id: "E{up13}", slot: "{.OriginAccessControlConfig.Name}"},
		"CloudFront::CachePolicy":                    {id: "{uuid}", slot: "{.CachePolicyConfig.Name}"},
		"CloudFront::OriginRequestPolicy":            {id: "{uuid}", slot: "{.OriginRequestPolicyConfig.Name}"},
		"CloudFront::ResponseHeadersPolicy":          {id: "{uuid}", slot: "{.ResponseHeadersPolicyConfig.Name}"},
		"CloudFront::Function": {name: "Name", id: "arn:{partition}:cloudfront::{account}:function/{name}", values: values{
			"FunctionMetadata.FunctionARN": "{id}", "Stage": "LIVE",
		}},
		"CertificateManager::Certificate": {id: "{arn:acm}certificate/{uuid}"},
		"Route53::HostedZone": {id: "Z{up20}", values: values{
			"NameServers": "ns-{num3}.awsdns-01.com,ns-{num3.net}.awsdns-02.net,ns-{num4}.awsdns-03.org,ns-{num4.uk}.awsdns-04.co.uk",
		}},
		"Route53::RecordSet":       {id: "{.Name}", slot: "{.HostedZoneId}{.HostedZoneName}|{record}"},
		"Route53::RecordSetGroup":  {id: "{opaque}"},
		"WAFv2::WebACL":            waf("webacl"),
		"WAFv2::IPSet":             waf("ipset"),
		"WAFv2::RuleGroup":         waf("rulegroup"),
		"WAFv2::RegexPatternSet":   waf("regexpatternset"),
		"WAFv2::WebACLAssociation": {id: "{opaque}", slot: "{.ResourceArn}"},
	}
}
