"""The works that a report may cite, by the words that cite them."""

REFERENCES = {
    "Blei, Ng and Jordan 2003": "Blei, D. M., Ng, A. Y. and Jordan, M. I. (2003). "
    "Latent Dirichlet allocation. Journal of Machine Learning Research 3, 993–1022.",
    "Cohen 1960": "Cohen, J. (1960). A coefficient of agreement for nominal scales. "
    "Educational and Psychological Measurement 20(1), 37–46.",
    "Dela Rosa et al. 2011": "Dela Rosa, K., Shah, R., Lin, B., Gershman, A. and Frederking, R. (2011). "
    "Topical clustering of tweets. ACM SIGIR Workshop on Social Web Search and Mining.",
    "Fleiss 1971": "Fleiss, J. L. (1971). Measuring nominal scale agreement among many raters. "
    "Psychological Bulletin 76(5), 378–382.",
    "Hall 1992": "Hall, P. (1992). On the removal of skewness by transformation. "
    "Journal of the Royal Statistical Society B 54(1), 221–228.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6(2), 65–70.",
    "Järvelin and Kekäläinen 2002": "Järvelin, K. and Kekäläinen, J. (2002). Cumulated gain-based "
    "evaluation of IR techniques. ACM Transactions on Information Systems 20(4), 422–446.",
    "Krippendorff 2004": "Krippendorff, K. (2004). Content Analysis: An Introduction to Its Methodology. "
    "Second edition. Sage.",
    "Landis and Koch 1977": "Landis, J. R. and Koch, G. G. (1977). The measurement of observer agreement "
    "for categorical data. Biometrics 33(1), 159–174.",
    "Lee and Seung 2000": "Lee, D. D. and Seung, H. S. (2000). Algorithms for non-negative matrix "
    "factorization. Advances in Neural Information Processing Systems 13, 556–562.",
    "Lloyd 1982": "Lloyd, S. P. (1982). Least squares quantization in PCM. "
    "IEEE Transactions on Information Theory 28(2), 129–137.",
    "MacKinnon, Nielsen and Webb 2023": "MacKinnon, J. G., Nielsen, M. Ø. and Webb, M. D. (2023). "
    "Cluster-robust inference: a guide to empirical practice. Journal of Econometrics 232(2), 272–299.",
    "Nugroho et al. 2015": "Nugroho, R., Zhong, Y., Yang, J., Paris, C. and Nepal, S. (2015). Matrix "
    "inter-joint factorization: a new approach for topic derivation in Twitter. "
    "IEEE International Congress on Big Data, 79–86.",
    "Nugroho et al. 2016": "Nugroho, R., Zhao, W., Yang, J., Paris, C. and Nepal, S. (2016). Using "
    "time-sensitive interactions to improve topic derivation in Twitter. World Wide Web.",
    "Reimers and Gurevych 2019": "Reimers, N. and Gurevych, I. (2019). Sentence-BERT: Sentence embeddings "
    "using Siamese BERT-networks. Proceedings of EMNLP-IJCNLP, 3982–3992.",
    "Rosén 1997": "Rosén, B. (1997). On sampling with probability proportional to size. "
    "Journal of Statistical Planning and Inference 62(2), 159–191.",
    "Traag et al. 2019": "Traag, V. A., Waltman, L. and van Eck, N. J. (2019). From Louvain to Leiden: "
    "guaranteeing well-connected communities. Scientific Reports 9, 5233.",
    "Wilson 1927": "Wilson, E. B. (1927). Probable inference, the law of succession, and statistical "
    "inference. Journal of the American Statistical Association 22(158), 209–212.",
    "Woodruff 1952": "Woodruff, R. S. (1952). Confidence intervals for medians and other position measures. "
    "Journal of the American Statistical Association 47(260), 635–646.",
    "Yan et al. 2013": "Yan, X., Guo, J., Liu, S., Cheng, X. and Wang, Y. (2013). Learning topics in short "
    "texts by non-negative matrix factorization on term correlation matrix. "
    "SIAM International Conference on Data Mining, 749–757.",
    "Zou and Donner 2008": "Zou, G. Y. and Donner, A. (2008). Construction of confidence limits about effect "
    "measures: a general approach. Statistics in Medicine 27(10), 1693–1702.",
}


def cited_in(text: str) -> list[str]:
    """The references for each “Cohen (1960)” or “Cohen 1960” in a text, in alphabetical order."""
    bare = text.replace("(", "")
    return sorted(reference for citation, reference in REFERENCES.items() if citation in bare)
