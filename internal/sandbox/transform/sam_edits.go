package transform

import "splitter/internal/cfn"

// These events edit another resource, which is why it must be in the same template.

func (e event) bucket() {
	id, permission := e.settings.Get("Bucket", "Ref").Scalar(), e.eventID+"Permission"
	if typeOf(e.source.Get(id)) != "AWS::S3::Bucket" {
		e.refuseEvent("S3 events must reference an S3 bucket in the same template.")
		return
	}
	e.permit(permission, "s3.amazonaws.com", fields{"SourceAccount": ref("AWS::AccountId")})
	for _, name := range many(e.settings.Get("Events")) {
		notification := pick(e.settings, "Filter").and(fields{"Function": e.arn, "Event": name})
		e.add(e.conditional(notification), id, "Properties", "NotificationConfiguration", "LambdaConfigurations")
	}
	condition := e.definition.Get("Condition")
	if condition == nil {
		e.add(str(permission), id, "DependsOn")
		return
	}
	// DependsOn cannot be conditional, so SAM depends through a tag.
	e.add(object(fields{
		"Key":   str("sam:ConditionalDependsOn:" + permission),
		"Value": cfn.NewCall("Fn::If", list(condition, ref(permission), str("no dependency"))),
	}), id, "Properties", "Tags")
}

func (e event) userPool() {
	id, permission := e.settings.Get("UserPool", "Ref").Scalar(), e.id+"CognitoPermission"
	if typeOf(e.source.Get(id)) != "AWS::Cognito::UserPool" {
		e.refuseEvent("Cognito events must reference a Cognito UserPool in the same template.")
		return
	}
	if e.resources.Get(permission) == nil {
		e.permit(permission, "cognito-idp.amazonaws.com", fields{"SourceArn": getAtt(id, "Arn")})
	}
	for _, trigger := range many(e.settings.Get("Trigger")) {
		path := []string{id, "Properties", "LambdaConfig", trigger.Scalar()}
		if e.resources.Get(path...) != nil {
			e.refuseEvent(`Cognito trigger "` + trigger.Scalar() + `" defined multiple times.`)
		}
		e.set(e.arn, path...)
	}
}
