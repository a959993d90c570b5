#include "exchange/fuzz/import-seeds.h"

#include "support/files.h"
#include "support/fixture.h"

GBytes *
make_json (const char *text)
{
  return g_bytes_new_take (g_strdelimit (g_strdup (text), "'", '"'), strlen (text));
}

GBytes *
seed_v8 (void)
{
  return make_json (
      "{'head':{'functionName':'(root)','id':1,'children':[{'functionName':'(idle)','id':2},"
      "{'functionName':'f\\u00e9','url':'file:///a.js','lineNumber':3,'id':3,'hitCount':2}]},"
      "'startTime':1.5,'endTime':1.6e0,'samples':[3,2,3],'timestamps':[1500000,1500900,1500800]}");
}

GBytes *
seed_trace (void)
{
  return make_json (
      "{'traceEvents':[{'ph':'M','name':'thread_name','pid':1,'tid':'t','args':{'name':'n'}},"
      "{'ph':'B','name':'a','ts':1,'pid':1},{'ph':'E','ts':9.5,'pid':1},"
      "{'ph':'X','name':'b','ts':2,'dur':9,'pid':1,'args':{'detail':'d','o':{'k':true}}},"
      "{'ph':'b','name':'s','id':'0x1','ts':1},{'ph':'e','id':'0x1','ts':4},{'ph':'i','ts':3},"
      "{'ph':'C','name':'c','ts':3,'args':{'v':2}},"
      "{'ph':'P','name':'Profile','id':1,'ts':1,'args':{'data':{'startTime':1}}},"
      "{'ph':'P','name':'ProfileChunk','id':1,'ts':2,'args':{'data':{'cpuProfile':{'nodes':["
      "{'id':1,'callFrame':{'functionName':'(root)'},'children':[2]},"
      "{'id':2,'parent':1,'callFrame':{'url':'u','lineNumber':1}}],'samples':[2,1]},"
      "'timeDeltas':[3,-1],'lines':[4,0]}}}],"
      "'stackFrames':{'1':{'name':'p'},'2':{'name':'q','parent':1}},"
      "'samples':[{'ts':'5','tid':2,'sf':2}]}");
}

GBytes *
seed_speedscope (void)
{
  return make_json (
      "{'shared':{'frames':[{'name':'a','file':'a.py','line':2},{'name':'b'}]},'profiles':["
      "{'type':'sampled','unit':'bytes','samples':[[0,1],[]],'weights':[8,1]},"
      "{'type':'sampled','unit':'none','samples':[[1]],'weights':[0.5]},"
      "{'type':'evented','name':'t','unit':'seconds','startValue':1,'events':["
      "{'type':'O','at':1,'frame':0},{'type':'O','at':2,'frame':1},{'type':'C','at':3,'frame':1},"
      "{'type':'C','at':3.5,'frame':0}]}]}");
}

GBytes *
seed_gecko (void)
{
  return make_json (
      "{'meta':{'version':32,'interval':1,'startTime':1000,'sampleUnits':{'threadCPUDelta':'ns'},"
      "'markerSchema':[{'name':'T','data':[{'key':'u','format':'unique-string'}]}]},'threads':[],"
      "'processes':[{'meta':{'startTime':1010},"
      "'libs':[{'start':4096,'end':8192,'offset':16,'path':'/l.so','codeId':'ab'}],"
      "'counters':[{'name':'malloc','category':'Memory','samples':{'schema':{'time':0,'count':1},"
      "'data':[[1,7],[2,5],[3,-2]]}}],"
      "'threads':[{'name':'t','pid':4,'tid':5,"
      "'stringTable':['0x1010','f (http://h/a.js:3:9)[0]','g (in /m.so)','load','text'],"
      "'frameTable':{'schema':{'location':0,'line':1},'data':[[0],[1,4],[2]]},"
      "'stackTable':{'schema':{'prefix':0,'frame':1},'data':[[null,0],[0,1],[1,2]]},"
      "'samples':{'schema':{'stack':0,'time':1,'threadCPUDelta':2},"
      "'data':[[0,1,9000000],[1,2,0],[2,3,250000],[null,4]]},"
      "'markers':{'schema':{'name':0,'startTime':1,'endTime':2,'phase':3,'data':4},"
      "'data':[[3,1,0,2,{'type':'T','u':4,'stack':{'samples':{'schema':{'stack':0},'data':[[2]]}}}]"
      ","
      "[3,0,2.5,3],[4,3,null,0,{'a':1,'b':'c'}],[3,3.5,0,2]]}}]}]}");
}

GBytes *
seed_firefox (void)
{
  g_autoptr (WickProfile) profile =
      fixture_profile ("main@m.c:1;#x;+f@f.h:2 2 at 0\nspan s 0 2 t\ninstant i 1 t main\n"
                       "counter c 1 5\nthread t 2 1\nlibz.so.1!0x10 1 at 5 off\n");

  return export_profile (profile, "firefox");
}

GBytes *
seed_heap (void)
{
  return make_json ("heap profile: 3: 900 [ 5: 2000] @ heap_v2/512\n"
                    " 2: 100 [ 4: 1200] @ 0x1011 0x2021 0x1031\n# note\n 1: 800 [1: 800] @\n\n"
                    "MAPPED_LIBRARIES:\n1000-2000 r-xp 00000000 08:01 12 /opt/app\n"
                    "2000-3000 r-xp 00000000 08:01 13 /lib/libtcmalloc.so.4\n");
}

GBytes *
seed_jemalloc (void)
{
  return make_json ("heap_v2/512\n  t*: 3: 900 [0: 0]\n  t0: 1: 100 [0: 0] main loop\n"
                    "  t7: 2: 800 [0: 0]\n@ 0x1011 0x1021\n  t*: 3: 900 [0: 0]\n"
                    "  t0: 1: 100 [0: 0]\n  t7: 2: 800 [0: 0]\n\n"
                    "MAPPED_LIBRARIES:\n1000-2000 r-xp 00000000 08:01 12 /opt/app\n");
}
