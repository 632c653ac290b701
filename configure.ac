AC_PREREQ([2.69])
AC_INIT([prismd], [0.2.0])
AC_CONFIG_SRCDIR([src/image/backend.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl The CPU back end relies on the vectoriser of -O3.
: "${CFLAGS=-O3 -g}"
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_PROG_AWK
AC_ARG_VAR([PYTHON], [Python that runs the HTTP tests @<:@/usr/bin/python3@:>@])

PKG_CHECK_MODULES([DEPENDENCIES],
    [glib-2.0 >= 2.72 jansson libmicrohttpd gnutls libjpeg libpng libexif lcms2 libdeflate dnl
     libarchive >= 3.6 zlib],
    [], [AC_MSG_ERROR([$DEPENDENCIES_PKG_ERRORS
On Debian and Ubuntu, ./bootstrap build installs what is missing.])])

PKG_CHECK_MODULES([SANDBOX], [glib-2.0 libexif lcms2 libseccomp], [],
    [AC_MSG_ERROR([libseccomp not found: install libseccomp-dev])])
DEPENDENCIES_CFLAGS="$DEPENDENCIES_CFLAGS $SANDBOX_CFLAGS"

formats="jpeg png gif"
PRISMD_PACKAGED_CODEC([webp], [WEBP], [libwebp-dev], [libwebp libwebpmux])
PRISMD_PACKAGED_CODEC([tiff], [TIFF], [libtiff-dev], [libtiff-4 >= 4.5])
PRISMD_PACKAGED_CODEC([avif], [AVIF], [libavif-dev], [libavif >= 0.11])
PRISMD_PACKAGED_CODEC([heic], [HEIC], [libheif-dev], [libheif >= 1.15])
PRISMD_PACKAGED_CODEC([bmp], [BMP], [libgdk-pixbuf-2.0-dev], [gdk-pixbuf-2.0 >= 2.42])
PKG_CHECK_MODULES([ICO], [libpng libdeflate zlib])
PRISMD_PACKAGED_CODEC([jxl], [JXL], [libjxl-dev], [libjxl >= 0.7])
PRISMD_PACKAGED_CODEC([svg], [SVG], [librsvg2-dev and libharfbuzz-dev],
    [librsvg-2.0 >= 2.52 fontconfig freetype2 harfbuzz])

PRISMD_OPTIONAL([curl], [CURL], [libcurl >= 7.87], [libcurl4-openssl-dev],
    [http, https and s3 sources])
PRISMD_OPTIONAL([nats], [NATS], [libnats >= 3.4], [libnats-dev], [durable jobs])
PRISMD_OPTIONAL([systemd], [SYSTEMD], [libsystemd], [libsystemd-dev],
    [socket activation and service notification])
PRISMD_OPTIONAL([nvdec], [NVDEC], [ffnvcodec >= 11.1], [libffmpeg-nvenc-dev],
    [decoding of WebP and HEIC on the GPU])
PRISMD_OPTIONAL([pango], [PANGO], [pangocairo >= 1.50 fontconfig freetype2 harfbuzz],
    [libpango1.0-dev], [the operation text])
DEPENDENCIES_CFLAGS="$DEPENDENCIES_CFLAGS $CURL_CFLAGS $NATS_CFLAGS $NVDEC_CFLAGS $PANGO_CFLAGS"
DEPENDENCIES_LIBS="$DEPENDENCIES_LIBS $CURL_LIBS $NATS_LIBS"

PKG_CHECK_MODULES([CLIENT], [glib-2.0 jansson libcurl >= 7.80],
    [have_client=yes], [have_client="no (install libcurl4-openssl-dev)"])
AM_CONDITIONAL([HAVE_CLIENT], [test "$have_client" = yes])

dnl Our warnings are not for other people's headers.
DEPENDENCIES_CFLAGS=$(echo " $DEPENDENCIES_CFLAGS" | $SED 's/ -I/ -isystem /g')

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka="no (cmocka not found)"])

AC_ARG_WITH([systemdsystemunitdir],
    [AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
        [where the units go @<:@PREFIX/lib/systemd/system@:>@])],
    [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])],
    [], [enable_werror=no])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

AC_ARG_ENABLE([sanitizers],
    [AS_HELP_STRING([--enable-sanitizers=LIST], [address,undefined (the default list) or thread])],
    [], [enable_sanitizers=no])
AS_IF([test "$enable_sanitizers" = yes], [enable_sanitizers=address,undefined])
AS_IF([test "$enable_sanitizers" != no], [
    SANITIZER_FLAGS="-fsanitize=$enable_sanitizers -fno-sanitize-recover=all -fno-omit-frame-pointer -DSANITIZED"
    AC_MSG_CHECKING([whether $CC links with -fsanitize=$enable_sanitizers])
    saved_CFLAGS=$CFLAGS
    CFLAGS="$CFLAGS $SANITIZER_FLAGS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM()], [AC_MSG_RESULT([yes])],
        [AC_MSG_RESULT([no])
         AC_MSG_ERROR([use --enable-sanitizers=address,undefined or =thread; config.log has details])])
    CFLAGS=$saved_CFLAGS])
AC_SUBST([SANITIZER_FLAGS])

PRISMD_CUDA
AS_IF([test "$have_cuda" = no], [have_nvdec="no (needs CUDA)"])
PRISMD_NPP

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

cat <<END

$PACKAGE_STRING
  prefix          $prefix
  compiler        $CC $CFLAGS
  CUDA            $cuda_summary
  architectures   ${cuda_architectures:-none}
  video decoding  $have_nvdec
  formats         $formats
  text            $have_pango
  remote sources  $have_curl
  durable jobs    $have_nats
  prismctl        $have_client
  systemd         $have_systemd
  unit tests      $have_cmocka
  NPP benchmark   $have_npp
  sanitizers      $enable_sanitizers
  -Werror         $enable_werror

END
