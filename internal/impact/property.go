package impact

import (
	"slices"
	"strings"

	"splitter/internal/catalog"
	"splitter/internal/cfn"
	"splitter/plan"
)

// OfProperty says what another value for a top-level property does to a resource: Update, MayReplace or Replace.
// updatePolicy is the version's.
func OfProperty(typeName, property string, old, next, updatePolicy *cfn.Node) Action {
	switch policy := catalog.InPlacePolicy(typeName, property); {
	case catalog.IsEditedInPlace(typeName, property), old == nil && catalog.IsSetInPlace(typeName, property):
		return Update
	case policy != "" && updatePolicy.Get(policy).Scalar() == "true":
		return Update
	case policy != "":
		return MayReplace
	}
	facts := catalog.Lookup(catalog.DeployedType(typeName))
	action := Update
	for _, path := range pathsUnder(facts.CreateOnly, property) {
		if from, to := old.At(path), next.At(path); surelyDiffers(from, to) {
			return Replace
		} else if !sameValue(from, to) {
			action = MayReplace
		}
	}
	for _, path := range pathsUnder(facts.ConditionalCreateOnly, property) {
		if !sameValue(old.At(path), next.At(path)) {
			action = MayReplace
		}
	}
	hasNoUpdate := facts.Known && !facts.Updatable
	isTableKey := typeName == "AWS::Serverless::SimpleTable" && property == "PrimaryKey"
	always := overwritesSecret(typeName, property) || hasNoUpdate || isTableKey
	// A provider decides for itself (F33), and of a type newer than the catalogue nothing is known.
	isUnknownType := !facts.Known && !plan.IsServerless(typeName)
	unknowable := isUnknownType || property == wholeMap && len(facts.CreateOnly) > 0
	switch {
	case typeName == catalog.CDKMetadata:
		return Update
	case always && surelyDiffers(old, next):
		return Replace
	case always, unknowable:
		return MayReplace
	}
	return action
}

// overwritesSecret reports whether a change keeps the secret and loses the password in it (F31).
func overwritesSecret(typeName, property string) bool {
	return typeName == "AWS::SecretsManager::Secret" && property == "GenerateSecretString"
}

func pathsUnder(paths []string, property string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !strings.HasPrefix(path+"/", property+"/") })
}

// surelyDiffers reports whether two values differ whatever their tokens stand for.
func surelyDiffers(old, next *cfn.Node) bool {
	isToken := func(n *cfn.Node) bool { return n.IsScalar() && !cfn.IsKnown(n) }
	switch {
	case sameValue(old, next):
		return false
	case isToken(old) || isToken(next):
		return tokensSurelyDiffer(old, next)
	case old.Is(cfn.List) && next.Is(cfn.List) && len(old.Items) == len(next.Items):
		for i := range old.Items {
			if surelyDiffers(old.Items[i], next.Items[i]) {
				return true
			}
		}
		return false
	case old.Is(cfn.Map) && next.Is(cfn.Map):
		return slices.ContainsFunc(differingKeys(old, next), func(key string) bool { return surelyDiffers(old.Get(key), next.Get(key)) })
	}
	return true
}

func tokensSurelyDiffer(old, next *cfn.Node) bool {
	from, to := cfn.Tokens(old), cfn.Tokens(next)
	has := func(tokens []string, prefix string) bool {
		return slices.ContainsFunc(tokens, func(label string) bool { return strings.HasPrefix(label, prefix) })
	}
	switch {
	case has(from, "Fn::If") || has(to, "Fn::If"):
		// Either branch may be taken, and may even be no value at all.
		return false
	case old == nil || next == nil:
		return true
	}
	onlyTextDiffers := slices.Equal(from, to)
	areTwoSecrets := has(from, secretLabel) && has(to, secretLabel)
	return onlyTextDiffers || has(to, surelyNew) || areTwoSecrets
}
