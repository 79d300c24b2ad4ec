package transform

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	"splitter/internal/cfn"
)

func (o owner) simpleTable() {
	p := o.properties
	name := cmp.Or(p.Get("PrimaryKey", "Name"), str("id"))
	kind := cmp.Or(typeOf(p.Get("PrimaryKey")), "String")
	properties := fields{
		"AttributeDefinitions": list(object(fields{"AttributeName": name, "AttributeType": str(kind[:1])})),
		"KeySchema":            list(object(fields{"AttributeName": name, "KeyType": str("HASH")})),
		"Tags":                 tagList(p.Get("Tags")),
	}
	if p.Get("ProvisionedThroughput") == nil {
		properties["BillingMode"] = str("PAY_PER_REQUEST")
	}
	o.emitMain(o.id, "AWS::DynamoDB::Table",
		pick(p, "TableName ProvisionedThroughput SSESpecification PointInTimeRecoverySpecification").and(properties))
}

func (o owner) layer() {
	p := o.properties
	for _, name := range []string{"LayerName", "LicenseInfo", "Description", "RetentionPolicy"} {
		p = with(p, name, o.withParameters(p.Get(name)))
	}
	id := o.id + digest(pick(o.definition, "Condition DependsOn").and(fields{"Properties": p}))
	o.emitMain(id, "AWS::Lambda::LayerVersion", pick(p, "Description LicenseInfo CompatibleRuntimes CompatibleArchitectures").and(fields{
		"LayerName": cmp.Or(p.Get("LayerName"), str(o.id)), "Content": codeLocation(p.Get("ContentUri")),
	}))
	retention := map[string]*cfn.Node{"retain": str("Retain"), "delete": str("Delete")}[strings.ToLower(p.Get("RetentionPolicy").Scalar())]
	o.set(cmp.Or(retention, o.definition.Get("DeletionPolicy"), str("Retain")), id, "DeletionPolicy")
	o.renamed[o.id] = id
}

func (o owner) application() {
	p := o.properties
	address, tags := p.Get("Location"), o.tags("lambda")
	if address.Get("ApplicationId") != nil {
		id, idKnown := o.static(address.Get("ApplicationId"))
		version, versionKnown := o.static(address.Get("SemanticVersion"))
		if !idKnown || !versionKnown {
			o.refuse("Property 'Location' cannot be resolved. Only FindInMap and Ref intrinsic functions are supported.")
			return
		}
		address = o.presignedTemplate(path.Base(id.Scalar()), version.Scalar())
		tags = list(append(many(tags), many(tagList(object(fields{
			"serverlessrepo:applicationId": id, "serverlessrepo:semanticVersion": version,
		})))...)...)
	} else if address == nil {
		o.refuse("Resource is missing the required [Location] property.")
	}
	o.emitMain(o.id, "AWS::CloudFormation::Stack",
		pick(p, "Parameters NotificationARNs TimeoutInMinutes").and(fields{"TemplateURL": address, "Tags": tags}))
}

// presignedTemplate is new at every transform, as the application repository's are (F66).
func (p *processor) presignedTemplate(application, version string) *cfn.Node {
	return str("https://awsserverlessrepo-changesets.s3.amazonaws.com/" + url.PathEscape(application) + "/" + url.PathEscape(version) +
		"/template.yaml?X-Amz-Expires=3600&X-Amz-Signature=" + digest(str(p.serial())))
}
