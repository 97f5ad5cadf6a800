package config

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// RoleFile is what one call of controller-gen's rbac writes.
type RoleFile struct {
	Dir Folder `yaml:"dir"`
	// Packages are go list patterns for the code that has the markers. They need not be among Config.Packages.
	Packages []string `yaml:"packages"`
	RoleName string   `yaml:"roleName"`
	FileName string   `yaml:"fileName"`
	Header   Header   `yaml:"header"`
}

// NewRoleFile returns the entry that sets nothing. It is kubebuilder's.
func NewRoleFile() RoleFile {
	return RoleFile{Dir: "config/rbac", Packages: []string{"./..."}, RoleName: "manager-role", FileName: "role.yaml"}
}

// RoleFiles is empty when no roles are written.
type RoleFiles []RoleFile

// UnmarshalYAML reads what a Folder does, one entry, or a list of either.
func (r *RoleFiles) UnmarshalYAML(n *yaml.Node) (err error) {
	*r, err = decodeEntries(n, NewRoleFile(), func(entry *RoleFile) *Folder { return &entry.Dir })
	return err
}

// WebhookFolder is what one call of controller-gen's webhook writes.
type WebhookFolder struct {
	Dir Folder `yaml:"dir"`
	// Packages are as in RoleFile.
	Packages []string `yaml:"packages"`
	Header   Header   `yaml:"header"`
}

// NewWebhookFolder returns the entry that sets nothing. It is kubebuilder's.
func NewWebhookFolder() WebhookFolder {
	return WebhookFolder{Dir: "config/webhook", Packages: []string{"./..."}}
}

// WebhookFolders is empty when no webhook configurations are written.
type WebhookFolders []WebhookFolder

// UnmarshalYAML reads what a Folder does, one entry, or a list of either.
func (w *WebhookFolders) UnmarshalYAML(n *yaml.Node) (err error) {
	*w, err = decodeEntries(n, NewWebhookFolder(), func(entry *WebhookFolder) *Folder { return &entry.Dir })
	return err
}

// ControllerPackages returns the patterns of each role file and webhook folder.
func (o Output) ControllerPackages() (lists [][]string) {
	for _, role := range o.RBAC {
		lists = append(lists, role.Packages)
	}
	for _, webhooks := range o.Webhooks {
		lists = append(lists, webhooks.Packages)
	}
	return lists
}

// IsFileName reports whether a name is that of a file, without a folder.
func IsFileName(name string) bool {
	return !strings.ContainsAny(name, `/\`) && strings.Trim(name, ".") != ""
}

func (r *reader) validateRoleFile(role RoleFile) {
	if role.RoleName == "" {
		r.problems.Errorf(r.posOfOutput("roleName"), "roleName: the role needs a name")
	}
	if !IsFileName(role.FileName) {
		r.problems.Errorf(r.posOfOutput("fileName"), "fileName: want a name without a folder, such as role.yaml")
	}
}
