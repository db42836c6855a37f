# The files are packed as they are: the class caches are tied to the jars' bytes and times.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global clamp_mtime_to_source_date_epoch 0
%global _binary_payload w3.gzdio

Name: gpuacct
Version: @VERSION@
Release: @RELEASE@
Summary: Records how each job of a cluster uses its GPUs
License: Apache-2.0
AutoReqProv: no
Requires: bash, coreutils, glibc >= 2.17
Requires(post): /usr/sbin/useradd

%description
It ties the utilization, memory and power of every GPU to the job that holds
it on Slurm, PBS, HTCondor, Grid Engine or Kubernetes. It brings its own Java runtime.

%install
cp -al %{staged}/. %{buildroot}

# After the transaction, the old version's files are gone.
%posttrans
@SCRIPTS@
after_install

%preun
@SCRIPTS@
[ "$1" != 0 ] || before_removal

%files
%dir /etc/gpuacct
%config(noreplace) /etc/gpuacct/*
/usr/bin/*
/usr/lib/gpuacct
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/gpuacct
%doc /usr/share/doc/gpuacct
%doc /usr/share/man/man1/*
