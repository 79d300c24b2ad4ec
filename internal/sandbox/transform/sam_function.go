package transform

import (
	"cmp"
	"strings"

	"splitter/internal/cfn"
)

const functionProperties = "FunctionName Handler Runtime Description MemorySize Timeout VpcConfig Environment KmsKeyArn " +
	"Layers ReservedConcurrentExecutions FileSystemConfigs CodeSigningConfigArn Architectures SnapStart EphemeralStorage " +
	"RuntimeManagementConfig LoggingConfig RecursiveLoop PackageType ImageConfig"

// target is a function or a state machine, as its events see it.
type target struct {
	owner
	name, arn *cfn.Node // the alias, if there is one
	alias     string    // the alias's name
	machine   bool
}

func (o owner) function() {
	p := o.properties
	properties := pick(p, functionProperties).and(fields{
		"Code": o.code(), "Role": o.executionRole("lambda"), "Tags": o.tags("lambda"),
		"TracingConfig":    optional("Mode", p.Get("Tracing")),
		"DeadLetterConfig": optional("TargetArn", p.Get("DeadLetterQueue", "TargetArn")),
	})
	o.emitMain(o.id, "AWS::Lambda::Function", properties)
	t := target{owner: o, name: ref(o.id), arn: getAtt(o.id, "Arn")}
	t.allowManaged("service-role/AWSLambdaBasicExecutionRole")
	if p.Get("Tracing") != nil {
		t.allowManaged("AWSXrayWriteOnlyAccess")
	}
	if p.Get("VpcConfig") != nil {
		t.allowManaged("service-role/AWSLambdaVPCAccessExecutionRole")
	}
	if queue := p.Get("DeadLetterQueue"); queue != nil {
		t.allowSending("DeadLetterQueuePolicy", queue.Get("Type").Scalar(), queue.Get("TargetArn"))
	}
	if t.alias = o.aliasName(); t.alias != "" {
		t.name = ref(t.publish(properties))
		t.arn = t.name
	}
	t.events()
}

func (o owner) code() *cfn.Node {
	switch p := o.properties; {
	case p.Get("InlineCode") != nil:
		return object(fields{"ZipFile": p.Get("InlineCode")})
	case p.Get("ImageUri") != nil:
		return object(fields{"ImageUri": p.Get("ImageUri")})
	case p.Get("PackageType").Scalar() == "Image":
		return object(fields{"ImageUri": sub("${AWS::AccountId}.dkr.ecr.${AWS::Region}.${AWS::URLSuffix}/packaged:"+o.id, nil)})
	}
	return codeLocation(o.properties.Get("CodeUri"))
}

func codeLocation(uri *cfn.Node) *cfn.Node {
	location := s3Location(uri)
	return object(fields{"S3Bucket": location.Get("Bucket"), "S3Key": location.Get("Key"), "S3ObjectVersion": location.Get("Version")})
}

// s3Location gives Bucket, Key and Version. A local path, or none, is taken as `sam package` would leave it.
func s3Location(uri *cfn.Node) *cfn.Node {
	if uri.Get("Bucket") != nil {
		return uri
	}
	address, remote := strings.CutPrefix(uri.Scalar(), "s3://")
	if !remote {
		address = "packaged/" + digest(uri)
	}
	address, version, versioned := strings.Cut(address, "?versionId=")
	bucket, key, _ := strings.Cut(address, "/")
	location := fields{"Bucket": str(bucket), "Key": str(key)}
	if versioned {
		location["Version"] = str(version)
	}
	return object(location)
}

// tags turns the owner's map of tags into a list, led by SAM's own.
func (o owner) tags(creator string) *cfn.Node {
	return tagList(inherit(object(fields{creator + ":createdBy": str("SAM")}), o.properties.Get("Tags")))
}

func tagList(tags *cfn.Node) *cfn.Node {
	if tags == nil {
		return nil
	}
	var all []*cfn.Node
	for key, value := range entries(tags) {
		all = append(all, object(fields{"Key": str(key), "Value": value}))
	}
	return list(all...)
}

func (o owner) aliasName() string {
	alias := o.properties.Get("AutoPublishAlias")
	name := o.withParameters(alias).Scalar()
	if alias != nil && name == "" {
		o.refuse("'AutoPublishAlias' must be a string or a Ref to a template parameter")
	}
	return name
}

// publish adds the version and the alias, and returns the alias's id.
func (t target) publish(function *cfn.Node) string {
	p := t.properties
	hashed := pick(function, "Environment MemorySize SnapStart").and(fields{"Code": t.withParameters(function.Get("Code"))})
	if p.Get("AutoPublishAliasAllProperties").Scalar() == "true" {
		hashed = function
	}
	version := t.id + "Version" + digest(cmp.Or(t.withParameters(p.Get("AutoPublishCodeSha256")), hashed))
	t.emit(version, "AWS::Lambda::Version", object(fields{"FunctionName": ref(t.id), "Description": p.Get("VersionDescription")}))
	t.set(cmp.Or(t.definition.Get("DeletionPolicy"), p.Get("VersionDeletionPolicy"), str("Retain")), version, "DeletionPolicy")

	alias := t.id + "Alias" + strings.NewReplacer("-", "D", "_", "U").Replace(t.alias)
	t.emit(alias, "AWS::Lambda::Alias", pick(p, "ProvisionedConcurrencyConfig").and(fields{
		"Name": str(t.alias), "FunctionName": ref(t.id), "FunctionVersion": getAtt(version, "Version"),
	}))
	t.renamed[t.id+".Version"], t.renamed[t.id+".Alias"] = version, alias
	t.deploymentPreference(alias)
	return alias
}

func (t target) deploymentPreference(alias string) {
	const application, serviceRole = "ServerlessDeploymentApplication", "CodeDeployServiceRole"
	preference, group := t.properties.Get("DeploymentPreference"), t.id+"DeploymentGroup"
	if preference == nil || strings.EqualFold(t.withParameters(preference.Get("Enabled")).Scalar(), "false") {
		return
	}
	t.emitShared(application, "AWS::CodeDeploy::Application", object(fields{"ComputePlatform": str("Lambda")}))
	role := preference.Get("Role")
	if role == nil {
		role = getAtt(serviceRole, "Arn")
		t.emitShared(serviceRole, "AWS::IAM::Role", object(fields{
			"AssumeRolePolicyDocument": trust("codedeploy"),
			"ManagedPolicyArns":        list(t.managed("service-role/AWSCodeDeployRoleForLambda")),
		}))
	}
	var alarms []*cfn.Node
	for _, alarm := range many(preference.Get("Alarms")) {
		alarms = append(alarms, object(fields{"Name": alarm}))
	}
	t.emitShared(group, "AWS::CodeDeploy::DeploymentGroup", pick(preference, "TriggerConfigurations").and(fields{
		"ApplicationName": ref(application), "ServiceRoleArn": role, "AlarmConfiguration": object(fields{"Alarms": list(alarms...)}),
		"DeploymentConfigName": sub("CodeDeployDefault.Lambda${ConfigName}", fields{"ConfigName": preference.Get("Type")}),
	}))
	if preference.Get("PassthroughCondition").Scalar() == "true" {
		t.set(t.definition.Get("Condition"), group, "Condition")
	}
	t.set(object(fields{
		"ApplicationName": ref(application), "DeploymentGroupName": ref(group),
		"BeforeAllowTrafficHook": preference.Get("Hooks", "PreTraffic"), "AfterAllowTrafficHook": preference.Get("Hooks", "PostTraffic"),
	}), alias, "UpdatePolicy", "CodeDeployLambdaAliasUpdate")
}

// permit lets a principal invoke the function. Anything in extra wins.
func (t target) permit(id, principal string, extra fields) {
	t.emit(id, "AWS::Lambda::Permission", fields{
		"Action": str("lambda:InvokeFunction"), "FunctionName": t.name, "Principal": str(principal),
	}.and(extra))
}
