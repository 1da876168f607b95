// build: hexagonv68 -O1

typedef long long i64;
void harness_report(i64), each(i64 a, i64 b, i64 c);

#ifdef CALLEE
#define ONE(name) harness_report(__builtin_HEXAGON_##name(a));
#define TWO(name) harness_report(__builtin_HEXAGON_##name(a, b));
#define THREE(name) harness_report(__builtin_HEXAGON_##name(c, a, b));

void each(i64 a, i64 b, i64 c) {
  ONE(A2_sath) ONE(A2_satb) ONE(A2_satuh) ONE(A2_satub) ONE(A2_abs) ONE(A2_negsat) ONE(A2_swiz) ONE(A2_abssat)
  ONE(S2_cl0) ONE(S2_ct0) ONE(S2_brev) ONE(A2_sat) ONE(A2_roundsat) ONE(S2_clb) ONE(S2_clbnorm) ONE(S4_clbpnorm)
  ONE(A2_vabshsat) ONE(A2_vabswsat) ONE(A2_vconj) ONE(S2_vsathb) ONE(S2_vsathub) ONE(S2_vsatwh) ONE(S2_vsatwuh)
  ONE(S2_vrndpackwhs) ONE(S2_vtrunehb) ONE(S2_vtrunohb) ONE(S2_vsxtbh) ONE(S2_vzxtbh) ONE(S2_vsxthw) ONE(S2_vzxthw)
  ONE(S2_vsplatrb) ONE(S2_vsplatrh)
  TWO(A2_addsat) TWO(A2_subsat) TWO(A2_max) TWO(A2_min) TWO(A2_maxu) TWO(A2_minu) TWO(M2_mpy_up) TWO(M2_mpyu_up)
  TWO(A2_svaddh) TWO(A2_svsubh) TWO(A2_svaddhs) TWO(A2_svsubhs) TWO(A2_addpsat) TWO(A2_vaddh) TWO(A2_vsubh)
  TWO(A2_vaddhs) TWO(A2_vsubhs) TWO(A2_vadduhs) TWO(A2_vsubuhs) TWO(A2_vaddub) TWO(A2_vsubub) TWO(A2_vaddubs)
  TWO(A2_vsububs) TWO(A2_vmaxh) TWO(A2_vminh) TWO(A2_vmaxub) TWO(A2_vminub) TWO(S2_asl_r_r_sat) TWO(S2_asr_r_r_sat)
  TWO(M2_mpy_up_s1) TWO(M2_mpy_up_s1_sat) TWO(M2_dpmpyss_rnd_s0) TWO(M2_vmpy2s_s0) TWO(M2_vmpy2s_s1)
  TWO(M2_vmpy2s_s1pack) TWO(M2_cmpys_s0) TWO(M2_cmpys_s1) TWO(M2_cmpyrs_s1) TWO(M2_vdmpys_s0) TWO(M2_vdmpys_s1)
  TWO(M2_vdmpyrs_s1) TWO(M2_vrmpy_s0) TWO(M5_vrmpybuu) TWO(M5_vrmpybsu) TWO(M2_mmpyl_s1) TWO(M2_mmpyh_s1)
  TWO(A2_vaddw) TWO(A2_vaddws) TWO(A2_vsubw) TWO(A2_vsubws) TWO(A2_vmaxw) TWO(A2_vminw) TWO(A2_vavgh) TWO(A2_vavghr)
  TWO(A2_vavgw) TWO(A2_vavgub) TWO(A2_vavgubr) TWO(A2_vnavgh) TWO(M2_vabsdiffh) TWO(A2_vraddub) TWO(A2_vrsadub)
  TWO(M2_vraddh) TWO(S2_shuffeh) TWO(S2_shuffoh) TWO(S2_vtrunewh) TWO(S2_vtrunowh) TWO(S2_asr_r_vh) TWO(S2_asl_r_vh)
  TWO(S2_asr_r_vw) TWO(S2_asl_r_vw) TWO(M2_mpy_sat_ll_s1) TWO(M2_mpy_sat_rnd_ll_s1) TWO(M2_mpy_sat_lh_s1)
  TWO(M2_mpy_sat_rnd_lh_s1) TWO(M2_mpy_sat_hl_s1) TWO(M2_mpy_sat_rnd_hl_s1) TWO(M2_mpy_sat_hh_s1)
  TWO(M2_mpy_sat_rnd_hh_s1)
  THREE(M4_mac_up_s1_sat) THREE(M2_vmac2s_s0) THREE(M2_vmac2s_s1) THREE(M2_cmacs_s0) THREE(M2_cmacs_s1)
  THREE(M2_vdmacs_s0) THREE(M2_vdmacs_s1) THREE(M2_vrmac_s0) THREE(M5_vrmacbuu) THREE(M5_vrmacbsu)
  THREE(A2_vraddub_acc) THREE(A2_vrsadub_acc) THREE(M2_mpy_acc_sat_ll_s1) THREE(M2_mpy_nac_sat_ll_s1)
  THREE(M2_mpy_acc_sat_lh_s1) THREE(M2_mpy_nac_sat_lh_s1) THREE(M2_mpy_acc_sat_hl_s1) THREE(M2_mpy_nac_sat_hl_s1)
  THREE(M2_mpy_acc_sat_hh_s1) THREE(M2_mpy_nac_sat_hh_s1)
}
#else
void harness_main(void) {
  each(0x8000800080008000, 0x8000800080008000, 0x7fffffff7fffffff);
  each(0x0123456780000000, 0x7fff0001fffffffd, -5);
  each(0xfedc00ba00001234, 0x7654321000000005, 0x1111111122222222);
  each(0x00ff7f80c001d00d, 0x9abcdef013572468, 0);
}
#endif
