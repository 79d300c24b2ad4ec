package s3

import (
	"encoding/json"
	"net/http"
)

// setting is a document attached to a bucket.
type setting struct {
	operation    string // follows "Get" and "Put"
	deleteAction string
	// What a Get answers while the document is absent.
	absentCode, absentMessage string
}

// settings is keyed by the query key that selects each.
func settings() map[string]setting {
	return map[string]setting{
		"encryption": {operation: "BucketEncryption", deleteAction: "DeleteBucketEncryption"},
		"versioning": {operation: "BucketVersioning"},
		"publicAccessBlock": {"PublicAccessBlock", "DeletePublicAccessBlock",
			"NoSuchPublicAccessBlockConfiguration", "The public access block configuration was not found"},
		"ownershipControls": {"BucketOwnershipControls", "DeleteBucketOwnershipControls",
			"OwnershipControlsNotFoundError", "The bucket ownership controls were not found"},
		"lifecycle": {"BucketLifecycleConfiguration", "DeleteBucketLifecycle",
			"NoSuchLifecycleConfiguration", "The lifecycle configuration does not exist"},
		"policy":  {"BucketPolicy", "DeleteBucketPolicy", "NoSuchBucketPolicy", "The bucket policy does not exist"},
		"tagging": {"BucketTagging", "DeleteBucketTagging", "NoSuchTagSet", "The TagSet does not exist"},
	}
}

// initialSettings is what S3 has given every new bucket since April 2023.
func initialSettings() map[string][]byte {
	return map[string][]byte{
		"versioning": []byte(`<VersioningConfiguration/>`),
		"encryption": []byte(`<ServerSideEncryptionConfiguration><Rule><ApplyServerSideEncryptionByDefault>` +
			`<SSEAlgorithm>AES256</SSEAlgorithm></ApplyServerSideEncryptionByDefault></Rule></ServerSideEncryptionConfiguration>`),
		"publicAccessBlock": []byte(`<PublicAccessBlockConfiguration><BlockPublicAcls>true</BlockPublicAcls>` +
			`<IgnorePublicAcls>true</IgnorePublicAcls><BlockPublicPolicy>true</BlockPublicPolicy>` +
			`<RestrictPublicBuckets>true</RestrictPublicBuckets></PublicAccessBlockConfiguration>`),
		"ownershipControls": []byte(`<OwnershipControls><Rule><ObjectOwnership>BucketOwnerEnforced</ObjectOwnership></Rule></OwnershipControls>`),
	}
}

func (b *bucket) serveSetting(r *request) (reply, *apiError) {
	name := r.subresource
	switch r.method {
	case http.MethodPut:
		if name == "policy" {
			if !json.Valid(r.body) {
				return reply{}, badRequest("MalformedPolicy", "Policies must be valid JSON and the first byte must be '{'")
			}
		} else if _, err := decodeXML[struct{}](r.body); err != nil {
			return reply{}, err
		}
		b.settings[name] = r.body
		return reply{}, nil
	case http.MethodDelete:
		delete(b.settings, name)
		if name == "encryption" { // It can be reset, but not turned off.
			b.settings[name] = initialSettings()[name]
		}
		return reply{status: http.StatusNoContent}, nil
	}
	document, ok := b.settings[name]
	if !ok {
		s := settings()[name]
		return reply{}, &apiError{http.StatusNotFound, s.absentCode, s.absentMessage}
	}
	return reply{body: document}, nil
}
