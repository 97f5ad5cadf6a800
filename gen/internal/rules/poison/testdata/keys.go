package v1

import "strconv"

type KeysSpec struct {
	ByShard map[Shard]string `json:"byShard,omitempty"` // want error poison spec.byShard 1hr
}

type Shard string

func (s *Shard) UnmarshalText(text []byte) error {
	*s = Shard(text)
	_, err := strconv.Atoi(string(text))
	return err
}
