#!/usr/bin/env bash
# make-deb.sh BUILD FOLDER: makes a .deb in FOLDER of what the build folder has built, and prints its path.
set -euo pipefail
umask 022

packaging=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
mkdir -p "$2"
cd "$2"
rm -rf debian ./*.deb
root=debian/hotlens

# Nothing that is installed depends on the prefix, so the build may have any.
meson install -C "$build" --quiet --no-rebuild --strip --destdir "$PWD/debian/installed" >&2
program=$(find debian/installed -path '*/bin/hotlens')
mkdir $root
mv "${program%/bin/hotlens}" $root/usr
gzip -9n $root/usr/share/man/man1/*.1

# dpkg-shlibdeps insists on a control file, but needs nothing from it.
touch debian/control
version=$($root/usr/bin/hotlens --version)
version=${version##* }
architecture=$(dpkg --print-architecture)
dpkg-shlibdeps -O $root/usr/bin/hotlens >debian/libraries

size=$(du -sk $root | cut -f1)
mkdir $root/DEBIAN
sed -e "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$size/" \
	-e "s/@LIBRARIES@/$(cut -d= -f2- debian/libraries)/" "$packaging/control.in" >$root/DEBIAN/control

package=$PWD/hotlens_${version}_$architecture.deb
dpkg-deb --root-owner-group --build $root "$package" >&2
echo "$package"
