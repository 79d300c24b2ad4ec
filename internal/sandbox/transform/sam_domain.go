package transform

import (
	"cmp"
	"strings"

	"splitter/internal/cfn"
)

func (o owner) restDomain(stage string) {
	domain := o.properties.Get("Domain")
	if domain == nil {
		return
	}
	certificate, attributes := "RegionalCertificateArn", "Regional"
	if domain.Get("EndpointConfiguration").Scalar() == "EDGE" {
		certificate, attributes = "CertificateArn", "Distribution"
	}
	id := o.domainName("ApiGatewayDomainName", "AWS::ApiGateway::DomainName", attributes, fields{
		certificate:             domain.Get("CertificateArn"),
		"EndpointConfiguration": optional("Types", list(cmp.Or(domain.Get("EndpointConfiguration"), str("REGIONAL")))),
	})
	o.mapPaths("BasePathMapping", "AWS::ApiGateway::BasePathMapping", "BasePath", fields{"DomainName": ref(id), "RestApiId": ref(o.id), "Stage": ref(stage)})
}

func (o owner) httpDomain(stage string) {
	domain := o.properties.Get("Domain")
	if domain == nil {
		return
	}
	id := o.domainName("ApiGatewayDomainNameV2", "AWS::ApiGatewayV2::DomainName", "Regional", fields{
		"DomainNameConfigurations": list(pick(domain, "CertificateArn").and(fields{"EndpointType": str("REGIONAL")})),
	})
	o.mapPaths("ApiMapping", "AWS::ApiGatewayV2::ApiMapping", "ApiMappingKey", fields{"DomainName": ref(id), "ApiId": ref(o.id), "Stage": ref(stage)})
}

// domainName adds the domain and its DNS records, and returns the domain's id.
func (o owner) domainName(prefix, resourceType, attributes string, properties fields) string {
	domain := o.properties.Get("Domain")
	id := prefix + digest(domain.Get("DomainName"))
	if o.resources.Get(id) == nil {
		o.emit(id, resourceType, pick(domain, "DomainName MutualTlsAuthentication").and(properties))
	}
	o.renamed[o.id+".DomainName"] = id
	dns := domain.Get("Route53")
	if dns == nil {
		return id
	}
	group := "RecordSetGroup" + digest(cmp.Or(dns.Get("HostedZoneId"), dns.Get("HostedZoneName")))
	if o.resources.Get(group) == nil {
		o.emit(group, "AWS::Route53::RecordSetGroup", object(pick(dns, "HostedZoneId HostedZoneName")))
	}
	alias := object(fields{"HostedZoneId": getAtt(id, attributes+"HostedZoneId"), "DNSName": getAtt(id, attributes+"DomainName")})
	for _, kind := range []string{"A", "AAAA"} {
		if kind == "A" || dns.Get("IpV6").Scalar() == "true" {
			o.add(object(fields{"Name": domain.Get("DomainName"), "Type": str(kind), "AliasTarget": alias}), group, "Properties", "RecordSets")
		}
	}
	return id
}

func (o owner) mapPaths(suffix, resourceType, pathProperty string, properties fields) {
	paths := many(o.properties.Get("Domain", "BasePath"))
	if len(paths) == 0 {
		paths = []*cfn.Node{nil}
	}
	for _, path := range paths {
		if path.IsScalar() {
			path = str(strings.Trim(path.Scalar(), "/"))
		}
		o.emit(o.id+cfn.Alphanumeric(path.Scalar())+suffix, resourceType, properties.and(fields{pathProperty: path}))
	}
}
