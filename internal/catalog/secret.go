package catalog

import (
	"slices"
	"strings"
	"unicode"
)

// secretAttributes are values that may be secret though their names do not say so. "Ref" is Ref.
var secretAttributes = map[string]string{
	"AppStream::ImageBuilder":              "StreamingUrl",
	"AppSync::ApiKey":                      "Ref Arn ApiKey ApiKeyId", // the key is its own id
	"BedrockAgentCore::PaymentConnector":   "AuthorizationUrl",
	"CloudFormation::WaitCondition":        "Data",
	"CloudFormation::WaitConditionHandle":  "Ref Id", // a presigned URL
	"CodePipeline::Webhook":                "Url",
	"IVS::StreamKey":                       "Value",
	"InspectorV2::CodeSecurityIntegration": "AuthorizationUrl",
	"Route53GlobalResolver::AccessToken":   "Value",
	"SMSVOICE::RegistrationAttachment":     "UploadedAttachmentUrl",
	"SSM::Parameter":                       "Value",
	"WorkSpaces::Directory":                "RegistrationCode",
	"WorkSpacesThinClient::Environment":    "ActivationCode",
}

const (
	secretWords = `secret secrets password passwords passwd pwd passphrase token tokens credential credentials
		apikey privatekey presigned signed signature webhook psk`
	// A name that ends so points at a thing, and does not hold it.
	pointerWords = `arn arns id ids identifier name names version status state time date type`
	// Of a custom resource's attributes, only those whose name ends so are trusted.
	plainWords = `arn arns id ids identifier name names version domain hostname url uri endpoint`
)

// SecretAttribute reports whether the value may be a secret or free text, and so must never be put
// in an Output or a link. The attribute "" is Ref.
func SecretAttribute(typeName, attribute string) bool {
	if attribute == "" {
		return listed(secretAttributes[short(typeName)], "Ref")
	}
	words := Words(attribute)
	if len(words) == 0 || listed(secretAttributes[short(typeName)], attribute) {
		return true
	}
	last := words[len(words)-1]
	if IsCustom(typeName) {
		// A provider may return anything: a SecretArn is a pointer, but a SecretId or a TokenUrl may not be.
		mayHoldSecret := LooksSecret(words) && !listed("arn arns name", last)
		return mayHoldSecret || !listed(plainWords, last)
	}
	if known, _ := Lookup(typeName).Attribute(attribute); known.Kind == Number || known.Kind == Boolean {
		return false
	}
	return LooksSecret(words) && !listed(pointerWords, last)
}

// LooksSecret reports whether a name, as Words splits it, is that of a secret.
func LooksSecret(words []string) bool {
	for i, word := range words {
		qualified := i > 0 && listed("access api auth private shared stream license signing", words[i-1])
		if listed(secretWords, word) || word == "key" && qualified {
			return true
		}
	}
	return slices.Contains(words, "connection") && slices.Contains(words, "string")
}

// Words splits DBSecretARN, db_secret_arn or Db.Secret.Arn into db, secret, arn.
func Words(name string) []string {
	var spaced strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		// In DBSecret the S starts a word. In ARNs the N does not, since only one letter follows.
		leadsLowerCase := i+2 < len(letters) && unicode.IsLower(letters[i+1])
		startsWord := i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(letters[i-1]) || leadsLowerCase)
		if startsWord || !unicode.IsLetter(r) {
			spaced.WriteByte(' ')
		}
		if unicode.IsLetter(r) {
			spaced.WriteRune(unicode.ToLower(r))
		}
	}
	return strings.Fields(spaced.String())
}
