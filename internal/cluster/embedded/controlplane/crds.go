package controlplane

import (
	"bytes"
	"io"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	extensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apiserver/pkg/storage/storagebackend"
)

// largestCompactCRD is half of what etcd takes. A larger CRD is stored as in any cluster, so that the limit falls where it does there.
const largestCompactCRD = 768 << 10

// compactCRDs stores CRDs as protobuf, like the built-in kinds. Their JSON is parsed anew at
// each level of a schema, on every read, which is a quarter of the server's time for a chart of CRDs.
type compactCRDs struct {
	// Codec is the server's own. It writes JSON, and reads both.
	runtime.Codec
	compact runtime.Encoder
}

func codecFor(config *storagebackend.ConfigForResource) runtime.Codec {
	if config.GroupResource != apiextensionsv1.Resource("customresourcedefinitions") {
		return config.Codec
	}
	serializer := protobuf.NewSerializer(extensions.Scheme, extensions.Scheme)
	return compactCRDs{config.Codec, extensions.Codecs.EncoderForVersion(serializer, config.EncodeVersioner)}
}

func (c compactCRDs) Encode(crd runtime.Object, w io.Writer) error {
	data, err := runtime.Encode(c.compact, crd)
	if err != nil {
		return err
	}
	// JSON takes six bytes for each of these, and up to two for others.
	escaped := bytes.Count(data, []byte("<")) + bytes.Count(data, []byte(">")) + bytes.Count(data, []byte("&"))
	if len(data)+2*escaped > largestCompactCRD {
		return c.Codec.Encode(crd, w)
	}
	_, err = w.Write(data)
	return err
}

func (compactCRDs) Identifier() runtime.Identifier { return "compactCRDs" }
