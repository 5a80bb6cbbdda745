Name: twice
Version: 1
Release: 1
Summary: One cubin
License: none
BuildArch: noarch
AutoReqProv: no

%description
One cubin.

%install
install -D -m 644 %{cubin} %{buildroot}/opt/twice/twice.cubin

%files
/opt/twice/twice.cubin
