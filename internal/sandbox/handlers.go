package sandbox

import (
	"cmp"
	"errors"
	"slices"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
)

// runCreateHandler does what creating a resource does besides making it exist.
func (r *Region) runCreateHandler(res *resource) error {
	switch typ := res.typ(); {
	case typ == parameterType:
		if r.parameters[res.physicalID] != nil {
			return alreadyExists(typ, res.physicalID)
		}
		return r.writeParameter(res, res.live)
	case typ == stackType:
		return r.deployChild(res, res.live)
	case typ == secretType:
		r.writeSecret(res, res.live)
	case typ == attachmentType:
		r.attachSecret(res, true)
	case typ == rotationType:
		r.rotate(res.live)
	case catalog.IsCustom(typ):
		r.logEffect(CustomCreate, res)
	case typ == bucketType:
		if err := r.checkNotifications(res, res.live); err != nil {
			return err
		}
		r.sandbox.storage.Add(res.physicalID, r.account, r.name)
	}
	return r.takeSnapshot(res)
}

func (r *Region) runUpdateHandler(res *resource, desired *cfn.Node, changed []string) error {
	switch typ := res.typ(); {
	case typ == parameterType && len(changed) > 0:
		return r.writeParameter(res, desired)
	case typ == stackType:
		return r.deployChild(res, desired)
	case typ == secretType && (slices.Contains(changed, "GenerateSecretString") || slices.Contains(changed, "SecretString")):
		r.writeSecret(res, desired) // F31
	case typ == rotationType:
		r.rotate(desired)
	case typ == dbInstanceType || typ == dbClusterType:
		r.applyPending(res)
	case catalog.IsCustom(typ):
		r.logEffect(CustomUpdate, res, changed...)
	}
	return nil
}

func (r *Region) runDeleteHandler(res *resource) {
	switch typ := res.typ(); {
	case typ == parameterType:
		delete(r.parameters, res.physicalID)
	case typ == bucketType:
		r.sandbox.storage.Remove(res.physicalID)
	case typ == attachmentType:
		r.attachSecret(res, false)
	case res.child != nil:
		r.deleteAtOnce(res.child)
	case catalog.IsCustom(typ):
		r.sendCustomDelete(res)
	}
}

// runImportHandler makes the writes of F21, F31, F63 and F92.
func (r *Region) runImportHandler(res *resource, desired *cfn.Node) {
	r.logEffect(Imported, res)
	r.writeWholeModel(res, desired)
	switch res.typ() {
	case secretType:
		if r.unknowns.ImportRegeneratesSecret && desired.Get("GenerateSecretString") != nil {
			r.writeSecret(res, desired)
		}
	case rotationType:
		r.rotate(desired)
	case dbInstanceType, dbClusterType:
		r.applyPending(res)
		const password = "MasterUserPassword"
		if r.unknowns.ImportResetsPassword && desired.Get(password) != nil && !res.live.Get(password).Equal(desired.Get(password)) {
			res.live = with(res.live, password, desired.Get(password))
			r.logEffect(Updated, res, password)
		}
	}
}

// sendCustomDelete plays CDK's providers (F33).
func (r *Region) sendCustomDelete(res *resource) {
	r.logEffect(CustomDelete, res)
	switch res.typ() {
	case "Custom::S3AutoDeleteObjects":
		bucket := r.findResource(bucketType, res.property("BucketName"))
		if bucket != nil && hasTag(bucket, "aws-cdk:auto-delete-objects") {
			r.empty(bucket)
		}
	case "Custom::CDKBucketDeployment":
		bucket := r.findResource(bucketType, res.property("DestinationBucketName"))
		if bucket != nil && res.property("RetainOnDelete") == "false" {
			r.empty(bucket)
		}
	case "Custom::LogRetention":
		group := r.findResource("AWS::Logs::LogGroup", res.property("LogGroupName"))
		if group != nil && res.property("RemovalPolicy") == "destroy" {
			r.destroy(group)
		}
	}
}

func hasTag(res *resource, key string) bool {
	return slices.ContainsFunc(res.live.Get("Tags").Elements(), func(tag *cfn.Node) bool {
		return tag.Get("Key").Scalar() == key && tag.Get("Value").Scalar() == "true"
	})
}

func (r *Region) writeParameter(res *resource, properties *cfn.Node) error {
	value := properties.Get("Value")
	if len(value.Elements()) > 0 || len(value.Entries()) > 0 {
		return errors.New("Properties validation failed for resource " + res.logicalID + " with message: #/Value: expected type: String")
	}
	err := r.checkParameter(res.physicalID, value.Scalar(), properties.Get("Tier").Scalar())
	if refusal := new(wire.Error); errors.As(err, &refusal) {
		return errors.New(refusal.Message)
	}
	r.storeParameter(res.physicalID, cmp.Or(properties.Get("Type").Scalar(), "String"), value.Scalar()).resource = res
	r.parameters[res.physicalID].takeTier(properties.Get("Tier").Scalar())
	return nil
}
