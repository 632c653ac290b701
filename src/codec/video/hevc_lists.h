/* HEVC's scaling lists. */
#pragma once

#include "codec/video/nal_reader.h"
#include "image/hevc.h"

void hevc_default_lists(HevcScalingLists *lists);
void hevc_read_lists(NalReader *reader, HevcScalingLists *lists);
