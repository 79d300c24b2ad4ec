package sandbox

import (
	"fmt"
	"strings"

	"splitter/internal/cfn"
	"splitter/internal/sandbox/wire"
)

type secret struct {
	value             string
	current, previous string // version ids
	rotates           bool
}

// findSecret takes a name, an ARN, or an ARN without its random suffix.
func (r *Region) findSecret(id string) *resource {
	if res := r.findResource(secretType, id); res != nil {
		return res
	}
	for _, res := range r.resources {
		if res.secret != nil && !res.deleted && (id == res.secretName() || id == r.arn("secretsmanager", "secret:"+res.secretName())) {
			return res
		}
	}
	return nil
}

func (res *resource) secretName() string {
	_, name, _ := strings.Cut(res.physicalID, ":secret:")
	return name[:max(strings.LastIndex(name, "-"), 0)]
}

func (r *Region) putSecretValue(res *resource, value string) {
	s := res.secret
	s.value, s.previous, s.current = value, s.current, r.newUUID()
	if s.previous != "" {
		r.logEffect(SecretWritten, res)
	}
}

// writeSecret stores what the template says. A generated secret starts over, so it loses any keys added since.
func (r *Region) writeSecret(res *resource, properties *cfn.Node) {
	if res.secret == nil {
		res.secret = &secret{}
	}
	value := properties.Get("SecretString").Scalar()
	if recipe := properties.Get("GenerateSecretString"); recipe != nil {
		value = fmt.Sprintf("generated-password-%d", r.nextSerial())
		if key := recipe.Get("GenerateStringKey").Scalar(); key != "" {
			rest, _ := cfn.ParseDocument(recipe.Get("SecretStringTemplate").Scalar()) // without a template there is just the password
			value = compact(with(rest, key, cfn.NewString(value)))
		}
	}
	r.putSecretValue(res, value)
}

// attachSecret adds the database's address to its secret, or takes it out again.
func (r *Region) attachSecret(attachment *resource, attach bool) {
	res := r.findSecret(attachment.live.Get("SecretId").Scalar())
	if res == nil {
		return
	}
	keys, err := cfn.ParseDocument(res.secret.value)
	if err != nil || !keys.Is(cfn.Map) {
		return
	}
	var host, port *cfn.Node
	target := r.findResource(attachment.live.Get("TargetType").Scalar(), attachment.live.Get("TargetId").Scalar())
	if target != nil && attach {
		host, _ = target.attribute("Endpoint.Address")
		port, _ = target.attribute("Endpoint.Port")
	}
	r.putSecretValue(res, compact(with(with(keys, "host", host), "port", port)))
}

// rotate is what any run of a schedule's handler does, unless told not to (F64).
func (r *Region) rotate(schedule *cfn.Node) {
	res := r.findSecret(schedule.Get("SecretId").Scalar())
	if res == nil {
		return
	}
	res.secret.rotates = true
	if schedule.Get("RotateImmediatelyOnUpdate").Scalar() != "false" {
		r.logEffect(Rotated, res)
		r.putSecretValue(res, res.secret.value)
	}
}

type secretInput struct {
	SecretID string `json:"SecretId"`
}

type secretDescription struct {
	ARN, Name       string
	Description     string `json:",omitempty"`
	RotationEnabled bool
	Stages          map[string][]string `json:"VersionIdsToStages"`
}

func (r *Region) describeSecret(in secretInput) (secretDescription, error) {
	res := r.findSecret(in.SecretID)
	if res == nil {
		return secretDescription{}, wire.Refuse("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
	}
	stages := map[string][]string{res.secret.current: {"AWSCURRENT"}}
	if res.secret.previous != "" {
		stages[res.secret.previous] = []string{"AWSPREVIOUS"}
	}
	return secretDescription{res.physicalID, res.secretName(), res.live.Get("Description").Scalar(), res.secret.rotates, stages}, nil
}
