package physical

func accessRules() map[string]rule {
	iam := func(property, kind string, limit int) rule {
		return rule{
			name: property, limit: limit, id: "{name}", values: values{"Arn": "arn:{partition}:iam::{account}:" + kind + "{.Path|/}{name}"},
		}
	}
	role := iam("RoleName", "role", 64)
	role.values["RoleId"] = "AROA{up17}"
	return map[string]rule{
		"IAM::Role":            role,
		"IAM::User":            iam("UserName", "user", 64),
		"IAM::Group":           iam("GroupName", "group", 128),
		"IAM::InstanceProfile": iam("InstanceProfileName", "instance-profile", 128),
		"IAM::ManagedPolicy": {
			name: "ManagedPolicyName", limit: 128, id: "arn:{partition}:iam::{account}:policy{.Path|/}{name}",
			values: values{"PolicyId": "ANPA{up17}", "DefaultVersionId": "v1"},
		},
		"IAM::Policy":     {id: "{opaque}"},
		"IAM::RolePolicy": {id: "{.PolicyName}|{.RoleName}"},
		"IAM::AccessKey":  {id: "SANDBOX{up13}"},
		"KMS::Key":        {id: "{uuid}", values: values{"Arn": "{arn:kms}key/{id}"}},
		"KMS::Alias":      {name: "AliasName", id: "{name}"},
		"Cognito::UserPool": {id: "{region}_{up9}", values: values{
			"Arn": "{arn:cognito-idp}userpool/{id}", "ProviderName": "cognito-idp.{region}.{suffix}/{id}",
			"ProviderURL": "https://cognito-idp.{region}.{suffix}/{id}",
		}},
		"Cognito::UserPoolClient": {name: "ClientName", id: "{low26}", values: values{"Name": "{name}"}},
		"Cognito::UserPoolDomain": {
			name: "Domain", id: "{name}", slot: "{name}", values: values{"CloudFrontDistribution": "d{low13}.cloudfront.net"},
		},
		"Cognito::UserPoolGroup": {name: "GroupName", id: "{name}"},
		"Cognito::UserPoolUser":  {name: "Username", id: "{name}"},
		"Cognito::IdentityPool":  {name: "IdentityPoolName", id: "{region}:{uuid}", values: values{"Name": "{name}"}},

		"Cognito::IdentityPoolRoleAttachment":    {id: "{.IdentityPoolId}"},
		"Cognito::UserPoolUserToGroupAttachment": {id: "{opaque}"},
		"DirectoryService::MicrosoftAD":          {id: "d-{hex10}", values: values{"Alias": "{id}"}},
	}
}
